"""A judge as a rater: its name, and the record of its failures."""

import json
from dataclasses import dataclass

import polars as pl

from judgekit.errors import InputError
from judgekit.providers.function import declared_version
from judgekit.records.answers import Answer
from judgekit.records.calls import CallFailure
from judgekit.records.models import Judge
from judgekit.records.text import text_hash
from judgekit.records.votes import Failure


@dataclass
class Judged:
    failures: list[Failure]
    votes: pl.DataFrame | None = None
    grades: pl.DataFrame | None = None


def rater_name(judge: Judge, *instructions: str) -> str:
    """The judge's name, then a fingerprint of everything that can change its verdicts."""
    if judge.mode == "logprob" and judge.provider == "anthropic":
        raise InputError(f"{judge.spec}: Anthropic's API gives no log-probabilities; use --verdict tag or json.")
    settings = judge.model_dump(mode="json", include={"model", "revision", "temperature", "effort", "extra_body"})
    if judge.provider == "python" and (version := declared_version(judge)) is not None:
        settings["revision"] = str(version)
    fingerprint = text_hash(json.dumps([settings, judge.mode, instructions], sort_keys=True))[:6]
    return f"{judge.name or judge.spec}#{fingerprint}"


def failure_of(miss: CallFailure, rater: str, *answers: Answer) -> Failure:
    return Failure(
        prompt_id=answers[0].prompt_id,
        turn=answers[0].turn,
        models=tuple(answer.model for answer in answers),
        rater=rater,
        reason=miss.reason,
        detail=printable(miss.detail),
        reply=miss.reply and printable(miss.reply),
    )


def printable(text: str) -> str:
    """A reply cut inside an emoji holds half a character, which can't be saved."""
    return text.encode(errors="replace").decode()
