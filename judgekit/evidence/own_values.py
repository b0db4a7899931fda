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
from judgekit.records.votes import SKIPPED

AnswerName = tuple[str, int, str, int]
Row = dict[str, Any]
_MOST_SLICES_A_COLUMN = 12
_OURS = {*ANSWER, "finish_reason", "stratum", *MEASURES}
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d{1,2}|\d{4,})")
"""With three digits after it, a comma could also mark thousands."""


def _spelled(value: Any) -> str:
    """Values match as ids do, and in any case."""
    return cells.as_id(value).casefold()


def _members(cell: str) -> list[str]:
    """A cell that holds a list, such as of tags, is in the slice of each."""
    listed = cells.as_list(cell) if cell.startswith("[") and cell.endswith("]") else [cell]
    return [_spelled(member) for member in listed] if isinstance(listed, list) else [cell]


def _refuse_typed_lists(header: str, wanted: str, others: set[str]) -> None:
    for cell in sorted(others):
        if wanted in map(str.strip, re.split(r"[,;|\n]", cell)):
            raise InputError(
                f'A rule asks for "{wanted}" in "{header}", and a row has "{shorten(cell, 60)}", which may be a list. '
                'Write such cells as ["a", "b"], or add that whole value to the rule.'
            )


class _Column:
    """One column's value for each answer, including answers whose own rows don't have it."""

    def __init__(self, own: dict[AnswerName, str], listed: dict[PromptKey, str], answered: set[AnswerName]) -> None:
        self._own, self._listed, self._answered = own, listed, answered
        self._models = {model for _, _, model, _ in own}
        by_prompt: dict[PromptKey, set[str | None]] = {}
        for name in answered | own.keys():
            if name[2] in self._models:
                by_prompt.setdefault(name[:2], set()).add(own.get(name))
        self.is_about_prompts = all(len(values) == 1 for values in by_prompt.values())
        self._shared = {key: values.pop() for key, values in by_prompt.items()} if self.is_about_prompts else {}
        turns = {name[1] for name in own} | {turn for _, turn in listed}
        self._only_turn = turns.pop() if len(turns) == 1 else None

    def of(self, name: AnswerName) -> str | None:
        """The answer's own, or else its prompt's. A value that is only ever typed on one turn covers the others."""
        prompt_id, turn, model, sample = name
        if self._only_turn is not None and turn != self._only_turn:
            return self.of((prompt_id, self._only_turn, model, sample))
        value = self._own.get(name, self._listed.get((prompt_id, turn)))
        if value is None and (name not in self._answered or model not in self._models):
            return self._shared.get((prompt_id, turn))
        return value


class OwnValues:
    def __init__(self, evidence: Evidence) -> None:
        self._by_answer: dict[AnswerName, Row] = {}
        self._by_prompt: dict[PromptKey, Row] = {}
        for name, turn, category in evidence.prompts.select(*PROMPT, "category").rows():
            self._by_prompt[name, turn] = _given({"prompt_id": name, "turn": turn, "category": category})
        self._answered: set[AnswerName] = set()
        self._varies: dict[str, AnswerName] = {}
        self._add_rows(evidence.grades)
        if evidence.votes.height and evidence.baselines:
            self._add_rows(evidence.against_baselines.with_columns(model="model_a", sample="sample_a"))
        for answers in (evidence.answers, *(run.answers for run in evidence.runs)):
            for key, extra in answers.prompt_extras.items():
                self._by_prompt.setdefault(key, {}).update(extra)
            for answer in answers.all():
                known = {"cost": answer.cost, "finish_reason": answer.finish_reason, **(answer.extra or {})}
                self._by_answer.setdefault((*answer.key, answer.model, answer.sample), {}).update(_given(known))
                self._answered.add((*answer.key, answer.model, answer.sample))
        self._columns_read: dict[str, _Column] = {}

    def _add_rows(self, table: pl.DataFrame) -> None:
        """A value may be typed on only the first of an answer's rows."""
        self._answered.update(table.filter(pl.col("failure").ne_missing(SKIPPED)).select(ANSWER).unique().rows())
        columns = [name for name in (*ANSWER, "category", "stratum", "cost", "extra") if name in table.columns]
        for row in table.select(columns).unique(maintain_order=True).iter_rows(named=True):
            given = _given(json.loads(row.pop("extra") or "{}") | row)
            name: AnswerName = (row["prompt_id"], row["turn"], row["model"], row["sample"])
            known = self._by_answer.get(name, {})
            self._varies |= {column: name for column in given.keys() & known.keys() if given[column] != known[column]}
            self._by_answer[name] = given | known

    def _column(self, column: str) -> "_Column":
        if column not in self._columns_read:
            self._columns_read[column] = _Column(
                {name: _spelled(row[column]) for name, row in self._by_answer.items() if column in row},
                {key: _spelled(row[column]) for key, row in self._by_prompt.items() if column in row},
                self._answered,
            )
        return self._columns_read[column]

    def _refuse_if_it_varies(self, column: str) -> None:
        if name := self._varies.get(column):
            raise InputError(
                f'A rule reads "{column}", which differs between the rows of one answer, {name[2]} on id {name[0]}. '
                "It must have one value for each answer. For a part of the rubric, name an item."
            )

    def _values_of(self, column: str) -> list[Any]:
        return [row[column] for row in (*self._by_answer.values(), *self._by_prompt.values()) if column in row]

    @property
    def _columns(self) -> set[str]:
        return {column for row in (*self._by_answer.values(), *self._by_prompt.values()) for column in row}

    def check_matches(self, where: Mapping[str, Sequence[str]]) -> None:
        for header, wanted in where.items():
            self._refuse_if_it_varies(tidy(header))
            cells_seen = {_spelled(value) for value in self._values_of(tidy(header))}
            seen = {member for cell in cells_seen for member in _members(cell)}
            if not seen:
                columns = self._columns
                raise InputError(
                    f'A rule names the column "{header}", which no row has.{suggest(tidy(header), columns)} '
                    f"There are: {some(sorted(columns), 20)}."
                )
            for value in wanted:
                _refuse_typed_lists(header, _spelled(value), seen - {*map(_spelled, wanted)})
                if _spelled(value) not in seen:
                    raise InputError(
                        f'A rule matches no row: "{header}" is never "{value}".{suggest(_spelled(value), seen)} '
                        f"It is {some(sorted(seen), 12)}."
                    )

    def are_in(self, rows: pl.DataFrame, where: Mapping[str, Sequence[str]]) -> pl.Series:
        """Whether each answer is in the slice. Null where one of its values is unknown, and none rules it out."""
        inside = pl.repeat(True, rows.height, eager=True)
        for header, wanted in where.items():
            column, names = self._column(tidy(header)), {_spelled(value) for value in wanted}
            values = map(column.of, rows.select(ANSWER).rows())
            fits = [None if value is None else not names.isdisjoint(_members(value)) for value in values]
            inside &= pl.Series(fits, dtype=pl.Boolean)
        return inside

    def slices(self) -> dict[str, dict[PromptKey, str]]:
        """The user's columns that sort the prompts into a few groups, the same way for every model."""
        found = {}
        for column in sorted(self._columns - _OURS - {"category"}):
            values = self._values_of(column)
            if any(isinstance(value, float) for value in values) or not 1 < len(set(values)) <= _MOST_SLICES_A_COLUMN:
                continue
            read = self._column(column)
            if read.is_about_prompts and column not in self._varies:
                by_prompt = {name[:2]: read.of((*name[:2], "", 0)) for name in self._by_answer}
                found[column] = {key: value for key, value in by_prompt.items() if value is not None}
        return found

    def measured(self, rows: pl.DataFrame, measure: str) -> pl.Series:
        """Each answer's latency, cost or tokens. Null where it has none."""
        for column in (measure, "input_tokens", "output_tokens") if measure == "tokens" else (measure,):
            self._refuse_if_it_varies(column)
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
