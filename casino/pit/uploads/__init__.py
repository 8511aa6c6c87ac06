"""What the pages that import a file share: keeping it for a while, showing how it is read, and wording its faults."""
