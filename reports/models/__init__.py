from reports.models.figures import DailyFigures
from reports.models.nightly import DUE, BookCursor, BookDay, Delivery, Job, Night, StoredReport
from reports.models.review import Alert, Review, SignOff

__all__ = [
    "DUE",
    "Alert",
    "BookCursor",
    "BookDay",
    "DailyFigures",
    "Delivery",
    "Job",
    "Night",
    "Review",
    "SignOff",
    "StoredReport",
]
