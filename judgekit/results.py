"""What the commands return. A result's fields are the keys that `--json` prints."""

from judgekit.reporting.audit import AuditResult, DriftResult
from judgekit.reporting.calibration import CalibrationResult
from judgekit.reporting.datasets import DatasetsResult
from judgekit.reporting.measures import ContaminationResult, LikelihoodResult
from judgekit.reporting.power import PowerResult
from judgekit.reporting.rank import RankResult
from judgekit.reporting.result import Result
from judgekit.reporting.scores import ScoresResult, WrittenResult
from judgekit.reporting.sharing import ExportResult, LabelResult, ReportResult
from judgekit.reporting.winrate import WinRateResult

__all__ = [
    "AuditResult",
    "CalibrationResult",
    "ContaminationResult",
    "DatasetsResult",
    "DriftResult",
    "ExportResult",
    "LabelResult",
    "LikelihoodResult",
    "PowerResult",
    "RankResult",
    "ReportResult",
    "Result",
    "ScoresResult",
    "WinRateResult",
    "WrittenResult",
]
