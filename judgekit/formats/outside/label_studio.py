"""Label Studio's pairwise tasks: ours to import there, and its JSON export to read here."""

from collections.abc import Iterator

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
_SIDED = {
    spelling: f"{field}_{ours}"
    for number, (side, ours) in enumerate(_SIDES.items(), 1)
    for field, spellings in {
        "response": (side,),
        "model": (f"model_{side}", f"{side}_model", f"model{number}", f"model_{number}"),
    }.items()
    for spelling in spellings
}


def task(view: Row) -> Row:
    """`view` is a pair as people are shown it. Label Studio lists every field as a column, so none names a model."""
    texts = {name: view[name] for name in ("guidance", "left", "right")}
    return {"data": {"task": view["prompt"], **texts, **blind_sheet.keys(view)}}


@dialect("Label Studio", "data", "annotations", own_keys=True)
def tasks(row: Row) -> Iterator[Row]:
    data = {_SIDED.get(name := tidy(key), name): value for key, value in row["data"].items()}
    if blind_sheet.labels.keys <= data.keys():
        (data,) = blind_sheet.labels.convert(data)
    else:
        data = dict(zip(("model_a", "model_b"), UNNAMED, strict=True)) | data
    if data.keys().isdisjoint(("prompt_id", "question_id", "prompt", "question", "instruction")):
        data["prompt_id"] = row["id"]
    for annotation in row["annotations"]:
        if not annotation.get("was_cancelled") and (winner := _winner(annotation["result"])):
            who = annotation.get("completed_by")
            who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
            rater = f"annotator {who}" if isinstance(who, int) else who
            yield data | {"rater": rater, "rater_kind": "human", "winner": winner}


def _winner(results: list[Row]) -> str | None:
    """Ticking a tie outranks a side, which a stray click selects."""
    picks = {result["from_name"]: result["value"]["selected"] for result in results if result["type"] == "pairwise"}
    if len(picks) > 1:
        raise ValueError(f"it has several pairwise controls ({', '.join(picks)}), so the winner is unclear")
    choices = (choice for result in results if result["type"] == "choices" for choice in result["value"]["choices"])
    if any(choice.strip().lower() == "tie" for choice in choices):
        return "tie"
    return next((_SIDES[side] for side in picks.values() if side not in (None, "none")), None)
