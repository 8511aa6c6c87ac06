"""Premium play at the cage: front money, and trips on a rolling commission or a loss rebate."""
