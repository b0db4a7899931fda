"""The public names. Import them from `judgekit` itself."""

from judgekit.api.compare import compare, compare_async
from judgekit.api.demo import demo, demo_async
from judgekit.api.jobs import init, job_schema, run, run_async
from judgekit.api.power import power
from judgekit.api.rank import rank
from judgekit.api.winrate import winrate
from judgekit.errors import IncompleteError, InputError, JudgekitError, ProviderError, StorageError
from judgekit.records.estimate import Estimate
from judgekit.records.jobs import CompareJob, DemoJob, PowerJob, RankJob, WinRateJob
from judgekit.records.models import Judge
from judgekit.records.prompts import Prompt, Response
from judgekit.records.votes import Failure, Vote
from judgekit.report.power import PowerResult
from judgekit.report.rank import RankResult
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
    "PowerJob",
    "PowerResult",
    "Prompt",
    "ProviderError",
    "RankJob",
    "RankResult",
    "Response",
    "StorageError",
    "Vote",
    "WinRateJob",
    "WinRateResult",
    "compare",
    "compare_async",
    "demo",
    "demo_async",
    "init",
    "job_schema",
    "power",
    "rank",
    "run",
    "run_async",
    "winrate",
]
