"""One person's own papers: their play added up, their statement, the export of their data, and their erasure."""
