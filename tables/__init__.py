"""The floor's business: tables, play, chip custody, credit and corrections, with their API."""
