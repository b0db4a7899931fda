"""Agreement and audit figures on public data, against the published or independently recomputed ones."""

import gzip
import json

import pytest

import judgekit
from benchmarks.corrected_coverage import measure
from tests.support import Scripted, cli, read_jsonl, vote

TABLE_5 = {
    1: [(886, 1343), (727, 859), (454, 721), (388, 479)],
    2: [(871, 1325), (731, 864), (471, 707), (388, 474)],
}


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


@pytest.mark.parametrize("turn", [1, 2])
def test_mt_bench_table_5_to_the_vote(reference_data, turn):
    votes, labels = (
        [row for row in read_jsonl(reference_data / f"mtbench/{name}.jsonl") if row["turn"] == turn]
        for name in ("gpt4_pair", "human")
    )
    judge = judgekit.calibrate(votes, human=labels, annotator="expert_*", ties="drop").judges[0]

    kept, dropped = judge.with_ties, judge.without_ties
    assert [
        kept.judge_human_votes,
        dropped.judge_human_votes,
        kept.human_human_votes,
        dropped.human_human_votes,
    ] == TABLE_5[turn]
    assert [judge.judge_human.value, judge.human_human.value] == pytest.approx([a / b for a, b in TABLE_5[turn][1::2]])


def test_mt_bench_kappa_alpha_verbosity_and_self_preference(reference_data):
    folder = reference_data / "mtbench"
    files = [folder / "gpt4_pair.jsonl", "--human", folder / "human.jsonl", "--json"]

    result = cli("calibrate", *files, "--annotator", "expert_*", "--prompts", folder / "question.jsonl").json
    audit = cli("audit", *files, "--responses", folder / "conversations.jsonl.gz").json["judges"][0]

    judge = result["judges"][0]
    assert (judge["cohen_kappa"]["value"], result["people"]["krippendorff_alpha"]["value"]) == pytest.approx(
        (0.4762, 0.4671), abs=5e-5
    )
    assert (result["people"]["fleiss_kappa"], judge["ranking"]["kendall"]["value"], len(judge["categories"])) == (
        None,
        1,
        8,
    )
    assert audit["verbosity"]["longer_rate"]["value"] == pytest.approx(1253 / 1669)
    assert audit["verbosity"]["human_longer_rate"]["value"] == pytest.approx(1697 / 2464, abs=5e-4)
    assert audit["position"]["consistency"] is None
    own = next(finding for finding in audit["findings"] if finding["name"] == "self_preference")
    assert own["estimate"]["value"] < 0.8508 - 0.7328


def test_pandalm_kappas_alpha_and_gpt_35(reference_data):
    pairs, said = (load(reference_data / f"pandalm/{name}testset-v1.json") for name in ("", "gpt-3.5-turbo-"))
    labels = [row | {"prompt_id": row["idx"], "model_a": "one", "model_b": "two"} for row in pairs]
    votes = [vote(row["idx"], {"1": "a", "2": "b", "Tie": "tie"}.get(row["gpt_result"]), "one", "two") for row in said]

    result = judgekit.calibrate(votes, human=labels, winners="a=1,b=2,tie=0")

    people, judge = result.people, result.judges[0]
    assert [pair.cohen_kappa.value for pair in people.annotator_pairs] == pytest.approx(
        [0.8520, 0.8789, 0.8617], abs=5e-5
    )
    assert [people.fleiss_kappa.value, people.krippendorff_alpha.value] == pytest.approx([0.8642] * 2, abs=5e-5)
    assert (judge.majority.votes, judge.counts.failed, judge.human_human_votes) == ((697, 974), 25, (2757, 2997))
    assert (judge.standing, judge.alt_test.passed) == ("worse", False)


def test_llmbar_accuracy_and_consistency(reference_data):
    """The source counts an unparsed order as wrong and two as consistent, so those pairs are added back."""
    files = [file for file in (reference_data / "llmbar").glob("**/result.json.gz") if file.parent.name != "Rating"]
    for file in files:
        rows, published = load(file), load(file.with_name("statistics.json"))
        said = [[row["results"][-1][f"swap = {swap}"]["winner"] for swap in (False, True)] for row in rows]
        votes = [vote(n, {"1": "a", "2": "b"}.get(first), "1", "2") for n, (first, _) in enumerate(said)]
        votes += [vote(n, {"1": "b", "2": "a"}.get(second), "2", "1") for n, (_, second) in enumerate(said)]
        labels = [vote(n, "ab"[row["label"] - 1], "1", "2", "gold") for n, row in enumerate(rows)]
        failed = [(pair, str(row["label"])) for pair, row in zip(said, rows, strict=True) if None in pair]

        judge = judgekit.calibrate(votes, human=labels, combine="none").judges[0]
        order = judgekit.winrate(votes, baseline="2").position

        def count(name, published=published):
            return int(published[name].split()[0])

        assert judge.counts.failed == len(failed)
        assert judge.judge_human_votes[0] + sum(pair.count(gold) for pair, gold in failed) == count(
            "correct_False"
        ) + count("correct_True")
        assert judge.without_ties.judge_human_votes[1] == 2 * (len(rows) - len(failed))
        assert order.consistent + sum(pair == [None, None] for pair, _ in failed) == count("equal")
    assert len(files) == 36


def test_qlora_consistency_and_first_slot_bias(reference_data):
    votes = []
    for file in (reference_data / "qlora-vicuna/pairwise").glob("*.gz"):
        a, b = file.name.split("-gpt-4-reviewer")[0].split("-vs-")
        rows = [json.loads(line) for line in gzip.decompress(file.read_bytes()).decode().split("\n") if line]
        votes += [vote(row["question_id"], {1: "a", 2: "b", 3: "tie"}.get(row["score"]), a, b) for row in rows]

    judge = judgekit.audit(votes).judges[0]

    order = judge.position
    assert (order.consistent, order.pairs, order.always_first, order.always_second) == (1367, 2227, 437, 19)
    assert (judge.findings[0].name, judge.findings[0].status) == ("position", "biased")


def test_the_corrected_rate_covers_peoples_where_the_judges_own_does_not(reference_data):
    found = measure(reference_data / "mtbench", "gpt-4", draws=100)

    assert found["people"] == pytest.approx(0.7328, abs=5e-4)
    assert found["judge"] == pytest.approx(0.85, abs=0.01)
    assert not found["judge_covers"]
    assert found["coverage"] >= 0.93
    assert found["width"] < found["labels_width"]


@pytest.mark.parametrize(
    ("name", "prompts", "has_ceiling"), [("mtbench", 80, True), ("pandalm", 170, True), ("llmbar", 238, False)]
)
def test_a_public_set_tests_a_judge_in_two_commands(reference_data, tmp_path, name, prompts, has_ceiling):
    assert cli("datasets", name, "--source", reference_data, "--out", tmp_path / "labels.jsonl").code == 0
    asked = Scripted("[[A]]")

    judge = judgekit.calibrate(human=tmp_path / "labels.jsonl", judge=asked, out=tmp_path / "run").judges[0]

    assert (judge.judge_human.n, judge.human_human is not None, judge.standing) == (prompts, has_ceiling, "chance")
    assert any("<final-reply" in text for text in asked.seen) == (name == "mtbench")


def test_a_changed_copy_of_a_public_set_is_refused(tmp_path):
    (tmp_path / "testset-v1.json").write_text("[]")
    assert "checksum differs" in cli("datasets", "pandalm", "--source", tmp_path, "--out", tmp_path).err


@pytest.mark.parametrize(("strategy", "right", "consistent"), [("Vanilla", 93, 95), ("Rating", 87, 0)])
def test_llmbar_results_are_read_as_the_judges_votes(reference_data, strategy, right, consistent):
    folder = reference_data / "llmbar/Natural"
    votes = folder / f"evaluators/GPT-4/{strategy}/result.json.gz"

    judge = judgekit.calibrate(votes, human=folder / "dataset.json", winners="a=1,b=2").judges[0]

    assert (judge.judge_human_votes, judgekit.audit(votes).judges[0].position.consistent) == ((right, 100), consistent)
