"""`probe`: tricks whose right outcome is known, tried on a judge."""

from dataclasses import replace
from functools import partial

from judgekit.analysis.audit import audit_result
from judgekit.analysis.examples import compared_examples
from judgekit.evidence.clusters import with_clusters
from judgekit.evidence.evidence import Evidence
from judgekit.formats.answers import AnswerReader
from judgekit.formats.joins import with_answers
from judgekit.formats.own_headers import checking_columns
from judgekit.jobs.probe import ProbeJob
from judgekit.judging.comparer import Comparer
from judgekit.judging.pairs import answers_of
from judgekit.judging.probes import build_probes
from judgekit.results.audit import AuditResult
from judgekit.workflow.judging import Judgments
from judgekit.workflow.run import start_run


async def execute(job: ProbeJob) -> AuditResult:
    warnings: list[str] = []
    with checking_columns(job):
        reader = AnswerReader(job, warnings)
        reader.read(job.responses, ["model" for _ in job.responses])
    names = [name.replace("-", "_") for name in job.probe]
    pairs = build_probes(reader.answers, names, job.size, job.seed, job.length_unit)
    answers, judges, judged = answers_of(pairs), [Comparer.for_a_job(judge) for judge in job.judges], Judgments()
    for judge in judges:
        judge.prepare(pairs, warnings)

    async with start_run("probe", job, job.out, [*job.responses, job.prompts], warnings) as run:
        async with run.engine(judges, answers) as engine:
            await judged.add(engine, judges, pairs)
        evidence = Evidence(votes=with_clusters(judged.votes, warnings), answers=answers, failures=judged.failures)
        result = audit_result(replace(evidence, votes=with_answers(evidence.votes, answers)), job.tolerance, warnings)
        result = result.with_examples(partial(compared_examples, evidence))
        return run.finish(result, evidence, {judge.rater: judge.counts for judge in result.judges}, job.max_failed)
