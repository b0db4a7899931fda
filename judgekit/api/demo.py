"""`demo`: `compare` on the small example that ships with judgekit."""

from importlib.resources import as_file, files
from typing import Any

from judgekit.api import compare
from judgekit.api.running import blocking
from judgekit.jobs.compare import CompareJob
from judgekit.jobs.demo import DemoJob
from judgekit.records.base import validate
from judgekit.results.winrate import WinRateResult

SMALL_JUDGE = "local:HuggingFaceTB/SmolLM2-360M-Instruct"


async def demo_async(**options: Any) -> WinRateResult:
    """Run the example comparison. `options` are DemoJob's fields."""
    return await execute(validate(DemoJob, options))


demo = blocking(demo_async)


async def execute(job: DemoJob) -> WinRateResult:
    with as_file(files("judgekit_data") / "demo") as example:
        settings = {name: getattr(job, name) for name in job.model_fields_set} | {
            "candidates": example / "chatty.jsonl",
            "baseline": example / "terse.jsonl",
            "human": example / "labels.csv",
            "judge": job.judge or SMALL_JUDGE,
            "out": job.out,
        }
        return await compare.execute(validate(CompareJob, settings))
