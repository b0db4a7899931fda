"""What the user's own columns say of each answer: the slices that it is in, and its latency, cost and tokens."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from judgekit.errors import InputError, shorten, some
from judgekit.evidence.evidence import Evidence
from judgekit.formats import cells
from judgekit.formats.headers import tidy
from judgekit.records.answers import MEASURES, PromptKey
from judgekit.records.base import suggest
from judgekit.records.tables import ANSWER, PROMPT

AnswerName = tuple[str, int, str, int]
Row = dict[str, Any]
_MOST_SLICES_A_COLUMN = 12
_OURS = {*ANSWER, "finish_reason", "stratum", *MEASURES}
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")
"""With three digits after it, a comma could also mark thousands."""


def _spelled(value: Any) -> str:
    """Values match as ids do, and in any case."""
    return cells.as_id(value).casefold()


class OwnValues:
    def __init__(self, evidence: Evidence) -> None:
        self._by_answer: dict[AnswerName, Row] = {}
        self._by_prompt: dict[PromptKey, Row] = {}
        for name, turn, category in evidence.prompts.select(*PROMPT, "category").rows():
            self._by_prompt[name, turn] = _given({"prompt_id": name, "turn": turn, "category": category})
        self._add_rows(evidence.grades)
        if evidence.votes.height and evidence.baselines:
            self._add_rows(evidence.against_baselines.with_columns(model="model_a", sample="sample_a"))
        for answers in (evidence.answers, *(run.answers for run in evidence.runs)):
            for key, extra in answers.prompt_extras.items():
                self._by_prompt.setdefault(key, {}).update(extra)
            for answer in answers.all():
                known = {"cost": answer.cost, "finish_reason": answer.finish_reason, **(answer.extra or {})}
                self._by_answer.setdefault((*answer.key, answer.model, answer.sample), {}).update(_given(known))
        self._others: dict[PromptKey, list[Row]] = {}
        for (name, turn, _, _), row in self._by_answer.items():
            self._others.setdefault((name, turn), []).append(row)

    def _add_rows(self, table: pl.DataFrame) -> None:
        """A value may be typed on only the first of an answer's rows."""
        columns = [name for name in (*ANSWER, "category", "stratum", "cost", "extra") if name in table.columns]
        for row in table.select(columns).unique(maintain_order=True).iter_rows(named=True):
            extra = json.loads(row.pop("extra") or "{}")
            name: AnswerName = (row["prompt_id"], row["turn"], row["model"], row["sample"])
            self._by_answer[name] = _given(extra | row) | self._by_answer.get(name, {})

    def _value(self, name: AnswerName, column: str) -> str | None:
        """The answer's own, or else its prompt's, or else the one that all other answers to that prompt have."""
        for row in (self._by_answer.get(name, {}), self._by_prompt.get(name[:2], {})):
            if column in row:
                return _spelled(row[column])
        values = {_spelled(row[column]) for row in self._others.get(name[:2], ()) if column in row}
        return values.pop() if len(values) == 1 else None

    def _values_of(self, column: str) -> list[Any]:
        return [row[column] for row in (*self._by_answer.values(), *self._by_prompt.values()) if column in row]

    @property
    def _columns(self) -> set[str]:
        return {column for row in (*self._by_answer.values(), *self._by_prompt.values()) for column in row}

    def check_matches(self, where: Mapping[str, Sequence[str]]) -> None:
        for header, wanted in where.items():
            seen = {_spelled(value) for value in self._values_of(tidy(header))}
            if not seen:
                columns = self._columns
                raise InputError(
                    f'A rule names the column "{header}", which no row has.{suggest(tidy(header), columns)} '
                    f"There are: {some(sorted(columns), 20)}."
                )
            for value in wanted:
                if _spelled(value) not in seen:
                    raise InputError(
                        f'A rule matches no row: "{header}" is never "{value}".{suggest(_spelled(value), seen)} '
                        f"It is {some(sorted(seen), 12)}."
                    )

    def are_in(self, rows: pl.DataFrame, where: Mapping[str, Sequence[str]]) -> pl.Series:
        """Whether each answer is in the slice. Null where one of its values is unknown, and none rules it out."""
        inside = pl.repeat(True, rows.height, eager=True)
        for header, wanted in where.items():
            values = pl.Series(
                [self._value(name, tidy(header)) for name in rows.select(ANSWER).rows()], dtype=pl.String
            )
            inside &= values.is_in([_spelled(value) for value in wanted])
        return inside

    def slices(self) -> dict[str, dict[PromptKey, str]]:
        """The user's columns that sort the prompts into a few groups, the same way for every model."""
        found = {}
        for column in sorted(self._columns - _OURS - {"category"}):
            values = self._values_of(column)
            if any(isinstance(value, float) for value in values) or not 1 < len(set(values)) <= _MOST_SLICES_A_COLUMN:
                continue
            if all(len({row[column] for row in rows if column in row}) < 2 for rows in self._others.values()):
                by_prompt = {key: self._value((*key, "", 0), column) for key in self._others}
                found[column] = {key: value for key, value in by_prompt.items() if value is not None}
        return found

    def measured(self, rows: pl.DataFrame, measure: str) -> pl.Series:
        """Each answer's latency, cost or tokens. Null where it has none."""
        return pl.Series([self._measure(name, measure) for name in rows.select(ANSWER).rows()], dtype=pl.Float64)

    def _measure(self, name: AnswerName, measure: str) -> float | None:
        value = self._by_answer.get(name, {}).get(measure)
        if value is None and measure == "tokens":
            read, written = self._measure(name, "input_tokens"), self._measure(name, "output_tokens")
            return None if read is None or written is None else read + written
        if value is None:
            return None
        text = str(value).strip()
        try:
            number = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise InputError(
                f'The {measure} of {name[2]} on id {name[0]} is "{shorten(text, 40)}". Use a plain number of at least '
                "0: seconds for latency, and dollars for cost."
            )
        return number


def _given(row: Mapping[str, Any]) -> Row:
    return {name: value for name, value in row.items() if not cells.is_blank(value)}


def has_own_columns(evidence: Evidence) -> bool:
    """Quick to answer, where gathering the values is not."""
    if any("extra" in table.columns and table["extra"].count() for table in (evidence.grades, evidence.votes)):
        return True
    sets = (evidence.answers, *(run.answers for run in evidence.runs))
    return any(answers.prompt_extras or any(answer.extra for answer in answers.all()) for answers in sets)
