"""Public sets of people's labels: their manifests, and their files as votes."""

from collections.abc import Iterator
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from judgekit.errors import InputError, JudgekitError, shorten
from judgekit.formats import files, json_rows
from judgekit.formats.cells import as_text
from judgekit.formats.responses import joined_prompt
from judgekit.records.text import prompt_key
from judgekit.results.datasets import LabelSet

Row = dict[str, Any]


def manifests() -> dict[str, LabelSet]:
    entries = sorted((package_files("judgekit_data") / "human_labels" / "sets").iterdir(), key=lambda entry: entry.name)
    found = [LabelSet(**yaml.safe_load(entry.read_text(encoding="utf-8"))) for entry in entries]
    return {manifest.name: manifest for manifest in found}


def fetch(manifest: LabelSet, folder: Path | None) -> list[Path]:
    """The set's files, checked against their checksums."""
    if folder is None:
        return _download(manifest)
    return _find_in(folder, manifest)


def _download(manifest: LabelSet) -> list[Path]:
    import pooch

    try:
        cache = pooch.os_cache("judgekit") / manifest.name
        return [
            Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.path.replace("/", "-"), cache))
            for file in manifest.files
        ]
    except (OSError, ValueError) as error:
        raise JudgekitError(
            f"{manifest.name} can't be downloaded: {shorten(str(error), 300)} "
            "If you have its files, pass --source FOLDER."
        ) from None


def _find_in(folder: Path, manifest: LabelSet) -> list[Path]:
    import pooch

    layouts = [layout for layout in (manifest.files, manifest.local_copy) if layout]
    for layout in layouts:
        for root in (folder, folder / manifest.name):
            paths = [root / file.path for file in layout]
            if not all(path.is_file() for path in paths):
                continue
            for path, file in zip(paths, layout, strict=True):
                if pooch.file_hash(str(path)) != file.sha256:
                    raise InputError(f"{path} is not the published file: its checksum differs.")
            return paths
    raise InputError(f"{folder} lacks {manifest.name}'s files: {', '.join(file.path for file in manifest.files)}.")


def as_votes(manifest: LabelSet, paths: list[Path]) -> Iterator[Row]:
    reader = {"mtbench": _mtbench, "pandalm": _pandalm, "llmbar": _llmbar}[manifest.name]
    return (row | {"rater_kind": "human"} for row in reader(paths))


def _mtbench(paths: list[Path]) -> Iterator[Row]:
    """The paper counts only the experts as human, so the authors' votes are left out."""
    if len(paths) == 1:
        votes = pl.read_parquet(paths[0]).to_dicts()
    else:
        votes, answers = ([json_rows.parse(line) for line in files.read_lines(path)] for path in paths)
        conversations = {(answer["question_id"], answer["model"]): answer["conversation"] for answer in answers}
        for vote in votes:
            for side in "ab":
                vote[f"conversation_{side}"] = conversations.get((vote["question_id"], vote[f"model_{side}"]))
    return (
        vote
        for vote in votes
        if vote["judge"].startswith("expert") and vote["conversation_a"] and vote["conversation_b"]
    )


def _pandalm(paths: list[Path]) -> Iterator[Row]:
    for row in json_rows.read_document(paths[0]):
        prompt = joined_prompt({"prompt": row["instruction"], "input": row["input"]})
        model_a, model_b = row["cmp_key"].split("_")
        for rater in ("annotator1", "annotator2", "annotator3"):
            yield {
                "prompt_id": prompt_key(prompt),  # its 999 rows are about 170 prompts
                "prompt": prompt,
                "model_a": model_a,
                "model_b": model_b,
                "response_a": as_text(row["response1"]),
                "response_b": as_text(row["response2"]),
                "rater": rater,
                "winner": ("tie", "a", "b")[row[rater]],
            }


def _llmbar(paths: list[Path]) -> Iterator[Row]:
    for path, subset in zip(paths, ("Natural", "GPTInst", "Manual"), strict=True):
        for number, row in enumerate(json_rows.read_document(path)):
            yield {
                "prompt_id": f"{subset}-{number}",
                "category": subset,
                "prompt": row["input"],
                "response_a": row["output_1"],
                "response_b": row["output_2"],
                "rater": "gold",
                "winner": "ab"[row["label"] - 1],
            }
