"""The labelling page, from a real server process."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import judgekit
from judgekit.evidence.votes import load_votes
from judgekit.jobs.label import Drawing
from judgekit.jobs.reading import Choosing
from judgekit.labelling.drawing import pairs_to_label
from judgekit.labelling.label_queue import LabelQueue
from judgekit.runs.folder import RunFolder
from tests.support import HOSTILE, Scripted, answers, read_jsonl, spawn


@pytest.fixture
def run(compare, tmp_path):
    new = answers([f"{'good' if n % 4 else 'poor'} {HOSTILE[n % 6]}" for n in range(30)], model="secret-new")
    old = answers(
        [f"{'poor' if n % 4 else 'good'} {n}" for n in range(30)], model="secret-old", checklist=["Is it so?"]
    )
    compare(Scripted(), new, old)
    return tmp_path / "run"


@pytest.fixture
def serve(run):
    started = []

    def start(*flags):
        started.append(spawn("label", run, *flags))
        return started[-1], next(line.strip() for line in started[-1].stderr if line.startswith("http"))

    yield start
    for process in started:
        process.kill()
        process.communicate()


def sign_in(page, name):
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    expect(page.locator("#work")).to_be_visible()
    return page


def pick_the_good(page, done):
    page.keyboard.press("ArrowLeft" if page.inner_text("#left").startswith("good") else "ArrowRight")
    expect(page.locator("#progress")).to_contain_text(f": {done} done")


def test_two_people_label_by_keyboard_across_a_crash_and_the_labels_calibrate(run, serve, visit):
    process, link = serve("--size", 10, "--shared", 1)
    pages = [sign_in(visit(link), name) for name in ("first", "second")]
    expect(pages[0].locator("#guidance")).to_contain_text("Is it so?")
    for done in range(1, 5):
        for page in pages:
            assert "secret" not in page.content()
            assert page.locator("img, a").count() == 0
            pick_the_good(page, done)
    pages[0].keyboard.press("t")
    expect(pages[0].locator("#progress")).to_contain_text("5 done")
    pages[0].keyboard.press("u")
    expect(pages[0].locator("#progress")).to_contain_text("4 done")
    process.kill()
    assert len(read_jsonl(run / "labels.jsonl")) == 8

    _, link = serve("--size", 10, "--shared", 1)
    for name in ("First ", "second"):
        page = sign_in(visit(link), name)
        expect(page.locator("#progress")).to_contain_text("4 done, 6 to go")
        for done in range(5, 11):
            pick_the_good(page, done)
        expect(page.locator("#finished")).to_be_visible()

    assert {label["model_a"] for label in read_jsonl(run / "labels.jsonl")} == {"secret-new", "secret-old"}
    judge = judgekit.calibrate(run).judges[0]
    assert (judge.judge_human.value, judge.human_human.value, judge.judge_human.n) == (1, 1, 10)
    assert judgekit.winrate(run, human=run / "labels.jsonl").models[0].correction.labelled == 10
    assert "Corrected by people's labels" in judgekit.report(run, out=run / "again.html").conclusions[0]


def test_the_name_field_takes_keys_as_soon_as_the_page_has_loaded(serve, visit):
    page = visit(serve()[1])
    page.add_init_script("addEventListener('load', () => { window.focusedAtLoad = document.activeElement.id; })")
    for _ in range(10):
        page.reload()
        assert page.evaluate("focusedAtLoad") == "name"


def test_only_the_whole_link_from_the_page_itself_is_served(run, serve):
    link = urlsplit(serve()[1])
    assert link.hostname == "127.0.0.1"

    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(link.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    start, move = json.dumps({"rater": "x", "move": "start"}), f"{link.path}move"
    assert (status(link.path), status(move, start, Origin=f"http://{link.netloc}")) == (200, 200)
    assert {status("/"), status("/wrong/"), status("/wrong/move", start)} == {403}
    assert status(link.path, Host="elsewhere.test") == status(move, start, Origin="http://elsewhere.test") == 403
    assert (status(move, "x" * 5000), status(move, "{"), status(f"{link.path}../run.json")) == (413, 400, 404)


def label_queue(run, **drawing):
    return LabelQueue(pairs_to_label(load_votes([run], Choosing(), []), Drawing(**drawing)), RunFolder(run).labels)


def test_a_share_goes_to_everyone_and_the_rest_to_one_person_each(run):
    dealing = label_queue(run, size=20, shared=0.3)
    while pairs := {name: pair for name in "xy" if (pair := dealing.next(name)["pair"])}:
        for name, pair in pairs.items():
            dealing.record(name, pair["key"], "tie")
    labels = read_jsonl(run / "labels.jsonl")
    assert (len(labels), len({label["prompt_id"] for label in labels})) == (26, 20)


def test_the_draw_is_seeded_and_a_larger_one_extends_it(run):
    small, large, other = (
        list(label_queue(run, **given).sample) for given in ({"size": 5}, {"size": 9}, {"size": 5, "seed": 1})
    )
    assert small == large[:5] != other


def test_a_rerun_may_add_answers_but_not_write_over_labelled_ones(compare, tmp_path):
    compare(Scripted(), ["good", "good too"], ["poor", "poor too"])
    dealing, judge = label_queue(tmp_path / "run"), Scripted()
    dealing.record("x", dealing.next("x")["pair"]["key"], "tie")
    with pytest.raises(judgekit.InputError, match="1 label on answers that this run would write over"):
        compare(judge, ["other", "other too"], ["poor", "poor too"])
    assert not judge.seen
    compare(judge, ["good", "good too", "more"], ["poor", "poor too", "less"])
    assert judgekit.calibrate(tmp_path / "run").judges[0].judge_human_votes == (0, 1)


def test_a_skip_is_no_label_and_leaves_the_pair_for_others(run):
    dealing = label_queue(run, size=2, shared=0)
    key = dealing.next("x")["pair"]["key"]
    dealing.record("x", key, "skip")
    assert (dealing.next("x")["left"], dealing.next("y")["left"]) == (1, 2)
    with pytest.raises(judgekit.InputError, match="blank"):
        judgekit.calibrate(run)
