"""`winrate`: win rates from votes."""

from typing import Any

from judgekit.api import loading
from judgekit.api.labels import labels_for, read_labels
from judgekit.api.own_headers import check_columns
from judgekit.api.running import finished, mind_failures
from judgekit.api.winrate_result import win_rate_result
from judgekit.formats.run_folder import RunFolder
from judgekit.jobs.winrate import WinRateJob
from judgekit.records.base import validate
from judgekit.results.winrate import WinRateResult


def winrate(votes: Any, **options: Any) -> WinRateResult:
    """Raw and length-controlled win rates from run folders, files, records or data frames.

    `options` are WinRateJob's other fields, such as `baseline`.
    """
    return execute(validate(WinRateJob, {"votes": votes, **options}))


def execute(job: WinRateJob) -> WinRateResult:
    check_columns(job)
    job, warnings = loading.with_runs_rule(job, job.votes), list[str]()
    votes = loading.load_votes(job, warnings, texts=job.human is not None, baselines=job.baseline)
    job = job.model_copy(update={"jury": job.jury or loading.jury_of(job.votes, votes)})
    votes = loading.only_jurors(votes, warnings) if job.jury else loading.one_rater(votes)
    baselines = loading.find_baselines(votes, job.baseline, job.votes)
    labels = None
    if job.human is not None:
        labels = labels_for(read_labels(job.human, job, warnings, job.annotator), votes, warnings)
    elif labelled := [run.path for source in job.votes if (run := RunFolder.at(source)) and any(run.label_files())]:
        warnings.append(f"{labelled[0]} has labels, which were not used. Add --human {labelled[0]}.")
    result = win_rate_result(votes, baselines, labels, job, warnings, stopped_early=loading.stopped_early(job.votes))
    return finished(mind_failures(result, {model.model: model.counts for model in result.models}, job), job)
