"""The folder that holds a run. It opens on its own, without the store."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, count, some
from judgekit.formats import files, json_rows
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.base import validate
from judgekit.records.votes import Failure

FORMAT = 1
_REWRITTEN = (
    "run.json",
    "prompts.jsonl",
    "responses.jsonl",
    "votes.jsonl",
    "grades.jsonl",
    "failures.jsonl",
    "imported_labels.jsonl",
    "summary.json",
    "report.html",
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file, self.prompts, self.responses, self.votes, self.grades, self.failures = (
            path / name for name in _REWRITTEN[:6]
        )
        self.imported_labels, self.summary, self.report = (path / name for name in _REWRITTEN[6:])
        self.checklists = path / "checklists.jsonl"
        self.labels = path / "labels.jsonl"

    @classmethod
    def at(cls, source: Any) -> "RunFolder | None":
        """The run that a source names, if it is a folder."""
        if not (isinstance(source, Path) and source.is_dir()):
            return None
        run = cls(source)
        run.manifest()
        return run

    def manifest(self) -> dict[str, Any]:
        if not self.manifest_file.is_file():
            raise InputError(
                f"{self.path} is not a finished run: it has no run.json. Run its job again, or name a file."
            )
        manifest = json_rows.read_document(self.manifest_file)
        if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
            raise InputError(f"{self.manifest_file} was not written by judgekit.")
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{self.path} has format {manifest['format']}, written by a newer judgekit; this one reads up to "
                f"format {FORMAT}. Upgrade to open it."
            )
        return manifest

    def is_complete(self) -> bool:
        return self.summary.is_file() and self.left_unfinished() is None

    def left_unfinished(self) -> str | None:
        """Why the run didn't finish, if it says so."""
        return json_rows.read_document(self.summary).get("incomplete") if self.summary.is_file() else None

    def check_free(self, inputs: Iterable[Any], command: str) -> None:
        """Refuse, before any call, to write over files that aren't a run's own."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; --out names a folder.")
        targets = [self.path / name for name in _REWRITTEN]
        read = {source.resolve() for source in inputs if isinstance(source, Path)}
        if self.manifest_file.exists():
            earlier = self.manifest().get("command")
            if earlier != command:
                raise InputError(f"{self.path} holds a run of `judgekit {earlier}`. Choose another --out.")
            at_risk = [target.name for target in targets if target.resolve() in read]
        else:
            at_risk = [target.name for target in targets if target.exists()]
        if at_risk:
            raise InputError(
                f"{self.path} holds {some(at_risk)}, which this run would overwrite. Choose another --out."
            )

    def check_labels_kept(self, answers: AnswerSet) -> None:
        """Labels name their answers by hash, so they are useless once those answers are written over."""
        if not (self.manifest_file.exists() and self.labels.is_file()):
            return
        kept = {None, *(answer.hash for answer in answers.all())}
        labels = (row for _, row in json_rows.read_json(self.labels)[1] if isinstance(row, dict) and row.get("winner"))
        if lost := sum(not {row.get("hash_a"), row.get("hash_b")} <= kept for row in labels):
            raise InputError(
                f"{self.labels} holds {count(lost, 'label')} on answers that this run would write over. Choose another "
                f"--out; with --cache {self.path} it reuses the stored replies."
            )

    def write_manifest(self, command: str, details: dict[str, Any]) -> None:
        manifest = {
            "format": FORMAT,
            "judgekit": version("llm-judgekit"),
            "command": command,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            **details,
        }
        files.write_text(self.manifest_file, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
        if not self.labels.exists():
            files.write_text(self.labels, "")

    def write_answers(self, answers: AnswerSet) -> None:
        files.write_jsonl(self.prompts, (p.model_dump(exclude_defaults=True) for p in answers.prompts.values()))
        files.write_jsonl(self.responses, (response_row(answer, answers) for answer in answers.all()))

    def write_failures(self, failures: Iterable[Failure]) -> None:
        files.write_jsonl(self.failures, (failure.model_dump() for failure in failures))

    def read_failures(self) -> list[Failure]:
        return [
            validate(Failure, row, f"{self.failures}, line {n}") for n, row in json_rows.read_json(self.failures)[1]
        ]

    def label_files(self) -> Iterator[Path]:
        """Oldest first, since a person's later vote replaces the earlier."""
        return (file for file in (self.imported_labels, self.labels) if file.is_file() and file.stat().st_size)


def response_row(answer: Answer, answers: AnswerSet) -> dict[str, object]:
    optional = {
        "turn": answer.turn != 1 and answer.turn,
        "sample": answer.sample,
        "prompt": not answer.history and answers.prompts[answer.key].prompt,
        "messages": [message.model_dump() for message in answer.history],
        "system": answer.system,
        "context": answer.context,
        "finish_reason": answer.finish_reason,
        "cost": answer.cost,
    }
    given = {name: value for name, value in optional.items() if value or (name == "turn" and value is not False)}
    return {"prompt_id": answer.prompt_id, "model": answer.model, **given, "response": answer.text, "hash": answer.hash}
