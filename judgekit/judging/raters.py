"""A judge as a rater: its name, and the record of its failures."""

import json

from judgekit.records.answers import Answer
from judgekit.records.calls import Miss
from judgekit.records.models import Judge
from judgekit.records.text import text_hash
from judgekit.records.votes import Failure


def rater_name(judge: Judge, *instructions: str) -> str:
    """The judge's name, then a fingerprint of everything that can change its verdicts."""
    settings = judge.model_dump(mode="json", include={"model", "revision", "temperature", "effort", "extra_body"})
    fingerprint = text_hash(json.dumps([settings, judge.mode, instructions], sort_keys=True))[:6]
    return f"{judge.name or judge.spec}#{fingerprint}"


def failure_of(miss: Miss, rater: str, *answers: Answer) -> Failure:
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
