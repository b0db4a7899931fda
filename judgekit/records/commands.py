"""The commands that a job can name. Each is carried out by `execute` in the module of that name under `api`."""

from judgekit.records import grading_jobs, jobs, measure_jobs, sharing_jobs, trust_jobs
from judgekit.records.base import Record

COMMANDS: dict[str, type[Record]] = {
    "demo": jobs.DemoJob,
    "compare": jobs.CompareJob,
    "generate": grading_jobs.GenerateJob,
    "checklist": grading_jobs.ChecklistJob,
    "grade": grading_jobs.GradeJob,
    "scores": grading_jobs.ScoresJob,
    "winrate": jobs.WinRateJob,
    "rank": jobs.RankJob,
    "power": jobs.PowerJob,
    "calibrate": trust_jobs.CalibrateJob,
    "audit": trust_jobs.AuditJob,
    "probe": trust_jobs.ProbeJob,
    "drift": trust_jobs.DriftJob,
    "likelihood": measure_jobs.LikelihoodJob,
    "contamination": measure_jobs.ContaminationJob,
    "report": sharing_jobs.ReportJob,
    "label": sharing_jobs.LabelJob,
    "export": sharing_jobs.ExportJob,
    "datasets": trust_jobs.DatasetsJob,
}
