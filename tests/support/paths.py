"""Where the checkout keeps the files that tests read."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
DOCS = CHECKOUT / "docs"
STORED_RELEASES = CHECKOUT / "tests" / "releases"
