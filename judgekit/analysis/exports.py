"""Comparisons in the layouts of other tools."""

from collections import Counter
from typing import Any

import polars as pl

from judgekit.errors import InputError, count
from judgekit.evidence.evidence import Evidence
from judgekit.formats.outside import alpacaeval
from judgekit.judging.pairs import Pair
from judgekit.records.answers import Answer
from judgekit.records.messages import Message
from judgekit.records.prompts import Prompt
from judgekit.records.tables import PAIR
from judgekit.records.votes import SKIPPED
from judgekit.stats.comparisons import SCORED, direction

Row = dict[str, Any]


def alpacaeval_annotations(evidence: Evidence, warnings: list[str]) -> list[Row]:
    """As their run scored them. The layout has no word for skipped, and those would be read as failures."""
    rows = evidence.against_baselines
    judged = rows.filter(pl.col("failure").ne_missing(SKIPPED))
    if skipped := rows.height - judged.height:
        lost = f"{count(skipped, 'skipped comparison')}, which AlpacaEval's layout can't hold"
        if evidence.defects:
            raise InputError(f"The run is not finished, and has {lost}. Finish it, or export with --to votes.")
        warnings.append(f"Left out: {lost}.")
    return [alpacaeval.annotation(row) for row in judged.iter_rows(named=True)]


def preferences(evidence: Evidence, warnings: list[str]) -> list[Row]:
    """`prompt`, `chosen` and `rejected`, as TRL's DPOTrainer reads them, from pairs on which both orders agreed."""
    verdict = direction(pl.col("score"))
    why_not = (
        pl.when(~SCORED).then(pl.lit("having no verdict"))
        .when(pl.col("identical")).then(pl.lit("being tied"))
        .when(pl.col("consistent").is_null()).then(pl.lit("being judged in one order only"))
        .when(~pl.col("consistent")).then(pl.lit("getting a different verdict in each order"))
        .when(verdict == 0.5).then(pl.lit("being tied"))
    )  # fmt: skip
    comparisons = evidence.comparisons.with_columns(verdict=verdict, why_not=why_not)
    left_out, pairs = Counter(comparisons["why_not"].drop_nulls()), []
    decided = comparisons.filter(pl.col("why_not").is_null())
    for row in decided.unique([*PAIR, "verdict"], maintain_order=True).iter_rows(named=True):
        pair = _pair(row, evidence)
        if pair is None:
            left_out["lacking the texts or the earlier turns"] += 1
        elif (pair.a.history, pair.a.context) != (pair.b.history, pair.b.context):
            left_out["having different contexts or earlier turns, and so no one prompt"] += 1
        else:
            pairs.append(pair if row["verdict"] == 1 else pair.swapped())
    notes = [f"{count(number, 'pair')} left out, for {reason}." for reason, number in left_out.items()]
    if not pairs:
        raise InputError(" ".join(["No pair has the same winner in both orders.", *notes]))
    warnings += notes
    if differing := sum(pair.a.system != pair.b.system for pair in pairs):
        warnings.append(f"In {count(differing, 'pair')} the system prompts differ, so the prompt has neither.")
    conversations = [_conversation(pair) for pair in pairs]
    # One column can't mix texts with conversations.
    if all(len(messages) == 1 for messages in conversations):
        return [
            {"prompt": messages[0]["content"], "chosen": pair.a.text, "rejected": pair.b.text}
            for pair, messages in zip(pairs, conversations, strict=True)
        ]
    return [
        {"prompt": messages, "chosen": [_reply(pair.a)], "rejected": [_reply(pair.b)]}
        for pair, messages in zip(pairs, conversations, strict=True)
    ]


def _pair(row: Row, evidence: Evidence) -> Pair | None:
    """From the answers where they are at hand, and otherwise from the vote's own texts."""
    name, turn = row["prompt_id"], row["turn"]
    a, b = (evidence.find(name, turn, row[f"model_{side}"], row[f"sample_{side}"]) for side in "ab")
    if a and b and a[0].user_turns:
        return Pair(a[0], a[1], b[1])
    if turn > 1 or not row["prompt"] or row["response_a"] is None or row["response_b"] is None:
        return None
    sides = (Answer(name, turn, row[f"model_{side}"], 0, row[f"response_{side}"], "", 0) for side in "ab")
    return Pair(Prompt(prompt=row["prompt"]), next(sides), next(sides))


def _conversation(pair: Pair) -> list[Row]:
    """What the models were given, laid out as `generate` sends it."""
    history = pair.a.history or (Message(role="user", content=pair.prompt.user_turns[0]),)
    messages = [{"role": message.role, "content": message.as_text} for message in history]
    asked = pair.prompt.model_copy(update={"context": pair.a.context})
    messages[-1]["content"] = asked.with_context(asked.with_options(messages[-1]["content"]))
    if pair.a.system and pair.a.system == pair.b.system:
        messages.insert(0, {"role": "system", "content": pair.a.system})
    return messages


def _reply(answer: Answer) -> Row:
    return {"role": "assistant", "content": answer.text}
