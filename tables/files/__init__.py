"""Importing files. `sheets` reads any CSV or XLSX file, and each kind of import only says what its columns mean."""
