"""A finished run's result, as it was saved."""

from judgekit.formats import json_rows
from judgekit.formats.run_folder import RunFolder
from judgekit.records.base import validate
from judgekit.results.audit import AuditResult
from judgekit.results.base import Result
from judgekit.results.calibration import CalibrationResult
from judgekit.results.contamination import ContaminationResult
from judgekit.results.drift import DriftResult
from judgekit.results.likelihood import LikelihoodResult
from judgekit.results.scores import ScoresResult
from judgekit.results.winrate import WinRateResult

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
