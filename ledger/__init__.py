"""An append-only, double-entry ledger whose books are hash chains. It knows nothing of baccarat."""
