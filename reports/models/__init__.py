from reports.models.calibration import AdoptedCalibration
from reports.models.figures import DailyFigures
from reports.models.months import ClosedMonth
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
    "ClosedMonth",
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
