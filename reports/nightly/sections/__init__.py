"""What the nightly report holds beyond the hold figures. Each module reads one of its fields from the books."""
