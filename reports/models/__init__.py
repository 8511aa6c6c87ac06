from reports.models.calibration import AdoptedCalibration
from reports.models.figures import DailyFigures
from reports.models.nightly import (
    DUE,
    BookCursor,
    BookDay,
    Comparison,
    Delivery,
    HistoryFault,
    Job,
    Night,
    Staleness,
    StoredReport,
)
from reports.models.review import Alert, Review, SignOff

__all__ = [
    "DUE",
    "AdoptedCalibration",
    "Alert",
    "BookCursor",
    "BookDay",
    "Comparison",
    "DailyFigures",
    "Delivery",
    "HistoryFault",
    "Job",
    "Night",
    "Review",
    "SignOff",
    "Staleness",
    "StoredReport",
]
