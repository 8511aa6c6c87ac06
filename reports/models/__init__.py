from reports.models.figures import DailyFigures
from reports.models.nightly import DUE, BookCursor, BookDay, Comparison, Delivery, Job, Night, Staleness, StoredReport
from reports.models.review import Alert, Review, SignOff

__all__ = [
    "DUE",
    "Alert",
    "BookCursor",
    "BookDay",
    "Comparison",
    "DailyFigures",
    "Delivery",
    "Job",
    "Night",
    "Review",
    "SignOff",
    "Staleness",
    "StoredReport",
]
