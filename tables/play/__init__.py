"""Play at a live table: seats, shoes and hands."""
