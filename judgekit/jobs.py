"""One typed job for each command, which `judgekit.run` carries out."""

from judgekit.records.grading_jobs import ChecklistJob, GenerateJob, GradeJob, ScoresJob
from judgekit.records.jobs import CompareJob, DemoJob, PowerJob, RankJob, WinRateJob
from judgekit.records.measure_jobs import ContaminationJob, LikelihoodJob
from judgekit.records.sharing_jobs import ExportJob, LabelJob, ReportJob
from judgekit.records.trust_jobs import AuditJob, CalibrateJob, DatasetsJob, DriftJob, ProbeJob

__all__ = [
    "AuditJob",
    "CalibrateJob",
    "ChecklistJob",
    "CompareJob",
    "ContaminationJob",
    "DatasetsJob",
    "DemoJob",
    "DriftJob",
    "ExportJob",
    "GenerateJob",
    "GradeJob",
    "LabelJob",
    "LikelihoodJob",
    "PowerJob",
    "ProbeJob",
    "RankJob",
    "ReportJob",
    "ScoresJob",
    "WinRateJob",
]
