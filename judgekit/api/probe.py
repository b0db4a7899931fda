"""`probe`: tricks whose right outcome is known, tried on a judge."""

from typing import Any

from judgekit.api import loading
from judgekit.api.audit import audit_result
from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, too_many_failed
from judgekit.api.runs import Run
from judgekit.formats.answers import AnswerReader
from judgekit.jobs.probe import ProbeJob
from judgekit.judging.pairs import answers_of
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.judging.probes import build_probes
from judgekit.records.base import validate
from judgekit.results.audit import AuditResult


async def probe_async(responses: Any, *, judge: Any, out: Any, **options: Any) -> AuditResult:
    """Probe a judge with pairs built from these answers. `options` are ProbeJob's other fields."""
    return await execute(validate(ProbeJob, {"responses": responses, "judge": judge, "out": out, **options}))


probe = blocking(probe_async)


async def execute(job: ProbeJob) -> AuditResult:
    check_columns(job)
    run = Run.open("probe", job, job.out, [*job.responses, job.prompts])
    reader = AnswerReader(job, run.warnings)
    reader.read(job.responses, ["model"] * len(job.responses))
    names = [name.replace("-", "_") for name in job.probe]
    pairs = build_probes(reader.answers, names, job.size, job.seed, job.length_unit)
    run.answers = answers_of(pairs)
    await run.judge_pairs([PairwiseJudge(judge) for judge in job.judges], pairs)
    result = audit_result(loading.with_answers(run.votes, run.answers), None, job.tolerance, run.warnings)
    return run.finish(result, too_many_failed({judge.rater: judge.counts for judge in result.judges}, job.max_failed))
