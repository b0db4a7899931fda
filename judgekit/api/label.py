"""`label`: a page on which people label a run's pairs."""

import sys

from judgekit.evidence.votes import load_votes
from judgekit.jobs.label import LabelJob
from judgekit.jobs.reading import Choosing
from judgekit.labelling.drawing import pairs_to_label
from judgekit.labelling.label_queue import LabelQueue
from judgekit.results.sharing import LabelResult
from judgekit.runs.folder import RunFolder


async def execute(job: LabelJob) -> LabelResult:
    from judgekit.labelling.server import serve

    run, warnings = RunFolder.open(job.run), list[str]()
    label_queue = LabelQueue(pairs_to_label(load_votes([job.run], Choosing(), warnings), job), run.labels)

    def announce(link: str) -> None:
        text = f"{len(label_queue.sample):,} pairs to label. Anyone with this link can label; Ctrl-C stops.\n{link}"
        print(text, file=sys.stderr, flush=True)

    await serve(label_queue, job.host, job.port, announce)
    given = [row for row in label_queue.rows() if row.get("winner")]
    annotators = sorted({str(row.get("rater")) for row in given})
    return LabelResult(labels=len(given), annotators=annotators, out=str(job.run), warnings=warnings)
