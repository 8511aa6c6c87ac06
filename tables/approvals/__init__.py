"""Two people for large sums: what waits for a second person, and how they decide it."""
