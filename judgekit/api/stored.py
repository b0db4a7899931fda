"""A finished run's result, as it was saved."""

from judgekit.formats import json_rows
from judgekit.formats.run_folder import RunFolder
from judgekit.records.base import validate
from judgekit.reporting.audit import AuditResult, DriftResult
from judgekit.reporting.calibration import CalibrationResult
from judgekit.reporting.measures import ContaminationResult, LikelihoodResult
from judgekit.reporting.result import Result
from judgekit.reporting.scores import ScoresResult
from judgekit.reporting.winrate import WinRateResult

_KINDS: dict[str, type[Result]] = {
    "compare": WinRateResult,
    "grade": ScoresResult,
    "calibrate": CalibrationResult,
    "probe": AuditResult,
    "drift": DriftResult,
    "likelihood": LikelihoodResult,
    "contamination": ContaminationResult,
}


def stored_result(run: RunFolder) -> Result:
    return validate(_KINDS[run.manifest()["command"]], json_rows.read_document(run.summary), str(run.summary))
