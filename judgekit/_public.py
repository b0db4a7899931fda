"""The public names. Import them from `judgekit` itself."""

from judgekit.api.compare import compare, compare_async
from judgekit.api.demo import demo, demo_async
from judgekit.api.jobs import init, job_schema, run, run_async
from judgekit.errors import IncompleteError, InputError, JudgekitError, ProviderError, StorageError
from judgekit.records.estimate import Estimate
from judgekit.records.jobs import CompareJob, DemoJob
from judgekit.records.models import Judge
from judgekit.records.prompts import Prompt, Response
from judgekit.records.votes import Failure, Vote
from judgekit.report.winrate import WinRateResult

__all__ = [
    "CompareJob",
    "DemoJob",
    "Estimate",
    "Failure",
    "IncompleteError",
    "InputError",
    "Judge",
    "JudgekitError",
    "Prompt",
    "ProviderError",
    "Response",
    "StorageError",
    "Vote",
    "WinRateResult",
    "compare",
    "compare_async",
    "demo",
    "demo_async",
    "init",
    "job_schema",
    "run",
    "run_async",
]
