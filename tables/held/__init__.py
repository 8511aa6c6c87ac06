"""What a dealer recorded and the books did not take, until a pit boss books or dismisses it."""
