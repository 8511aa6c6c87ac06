"""What the nightly report holds beyond the hold figures. Each module gives one part of its JSON."""
