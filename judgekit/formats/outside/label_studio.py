"""Label Studio's pairwise tasks: ours to import there, and its JSON export to read here."""

from collections.abc import Iterator
from typing import Any

from judgekit.formats.headers import tidy
from judgekit.formats.outside import blind_sheet
from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row
from judgekit.records.tables import UNNAMED

# Its Pairwise control has no tie, so a choice stands beside it.
CONFIGURATION = """\
<View>
  <Style>.htx-text { white-space: pre-wrap; }</Style>
  <Text name="task" value="$task"/>
  <Text name="guidance" value="$guidance"/>
  <Header value="Click the better answer, or tick Tie."/>
  <Pairwise name="winner" toName="left,right"/>
  <View style="display: grid; grid-template-columns: 1fr 1fr; gap: 1em;">
    <View><Text name="left" value="$left"/></View>
    <View><Text name="right" value="$right"/></View>
  </View>
  <Choices name="tie" toName="task"><Choice value="Tie"/></Choices>
</View>
"""
_SIDES = {"left": "a", "right": "b"}
_FIELDS = {
    "left": "response_a",
    "right": "response_b",
    **dict.fromkeys(("model_left", "left_model", "model1", "model_1"), "model_a"),
    **dict.fromkeys(("model_right", "right_model", "model2", "model_2"), "model_b"),
}
"""Names that are common in people's own projects, with our field for each."""


def task(view: Row) -> Row:
    """`view` is a pair as people are shown it. Label Studio lists every field as a column, so none names a model."""
    texts = {name: view[name] for name in ("guidance", "left", "right")}
    return {"data": {"task": view["prompt"], **texts, **blind_sheet.keys(view)}}


@dialect("Label Studio", "data", "annotations", own_keys=True)
def tasks(row: Row) -> Iterator[Row]:
    data = {_field(key): value for key, value in row["data"].items()}
    if blind_sheet.labels.keys <= data.keys():
        (data,) = blind_sheet.labels.convert(data)
    else:
        data = dict(zip(("model_a", "model_b"), UNNAMED, strict=True)) | data
    if data.keys().isdisjoint(("prompt_id", "question_id", "prompt", "question", "instruction")):
        data["prompt_id"] = row["id"]
    for annotation in row["annotations"]:
        if annotation.get("was_cancelled"):
            continue
        if winner := _winner(annotation["result"]):
            yield data | {"rater": _rater(annotation), "rater_kind": "human", "winner": winner}


def _field(key: str) -> str:
    name = tidy(key)
    return _FIELDS.get(name, name)


def _rater(annotation: Row) -> Any:
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return f"annotator {user}" if isinstance(user, int) else user


def _winner(results: list[Row]) -> str | None:
    """Ticking a tie outranks a side, which a stray click selects."""
    picks = {result["from_name"]: result["value"]["selected"] for result in results if result["type"] == "pairwise"}
    if len(picks) > 1:
        raise ValueError(f"it has several pairwise controls ({', '.join(picks)}), so the winner is unclear")
    choices = (choice for result in results if result["type"] == "choices" for choice in result["value"]["choices"])
    if any(choice.strip().lower() == "tie" for choice in choices):
        return "tie"
    return next((_SIDES[side] for side in picks.values() if side not in (None, "none")), None)
