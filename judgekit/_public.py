"""The public names. Import them from `judgekit` itself."""

from judgekit import jobs, results
from judgekit.api.audit import audit
from judgekit.api.calibrate import calibrate, calibrate_async
from judgekit.api.checklist import checklist, checklist_async
from judgekit.api.compare import compare, compare_async
from judgekit.api.contamination import contamination, contamination_async
from judgekit.api.datasets import datasets
from judgekit.api.demo import demo, demo_async
from judgekit.api.drift import drift, drift_async
from judgekit.api.export import export
from judgekit.api.generate import generate, generate_async
from judgekit.api.grade import grade, grade_async
from judgekit.api.jobs import init, job_schema, run, run_async
from judgekit.api.label import label, label_async
from judgekit.api.likelihood import likelihood, likelihood_async
from judgekit.api.power import power
from judgekit.api.probe import probe, probe_async
from judgekit.api.rank import rank
from judgekit.api.report import report
from judgekit.api.scores import scores
from judgekit.api.winrate import winrate
from judgekit.errors import IncompleteError, InputError, JudgekitError, ProviderError, StorageError
from judgekit.records.estimate import Estimate
from judgekit.records.grades import Grade, Rubric
from judgekit.records.models import Judge, Model
from judgekit.records.prompts import Prompt, Response
from judgekit.records.votes import Failure, Vote
from judgekit.reporting.ci import assert_passes

__all__ = [
    "Estimate",
    "Failure",
    "Grade",
    "IncompleteError",
    "InputError",
    "Judge",
    "JudgekitError",
    "Model",
    "Prompt",
    "ProviderError",
    "Response",
    "Rubric",
    "StorageError",
    "Vote",
    "assert_passes",
    "audit",
    "calibrate",
    "calibrate_async",
    "checklist",
    "checklist_async",
    "compare",
    "compare_async",
    "contamination",
    "contamination_async",
    "datasets",
    "demo",
    "demo_async",
    "drift",
    "drift_async",
    "export",
    "generate",
    "generate_async",
    "grade",
    "grade_async",
    "init",
    "job_schema",
    "jobs",
    "label",
    "label_async",
    "likelihood",
    "likelihood_async",
    "power",
    "probe",
    "probe_async",
    "rank",
    "report",
    "results",
    "run",
    "run_async",
    "scores",
    "winrate",
]
