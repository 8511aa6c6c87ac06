"""What patrons owe: commission IOUs, markers, and their payment or write-off."""
