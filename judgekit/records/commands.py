"""The commands that a job can name. Each is carried out by `execute` in the module of that name under `api`."""

from judgekit.records import jobs
from judgekit.records.base import Record

COMMANDS: dict[str, type[Record]] = {
    "demo": jobs.DemoJob,
    "compare": jobs.CompareJob,
    "winrate": jobs.WinRateJob,
    "rank": jobs.RankJob,
    "power": jobs.PowerJob,
}
