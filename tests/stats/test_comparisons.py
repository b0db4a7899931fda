import pytest

from judgekit.formats.votes import read_votes
from judgekit.jobs.reading import ReadingVotes
from judgekit.stats.comparisons import combine_orders
from tests.support import vote


@pytest.mark.parametrize(
    ("forward", "backward", "agree", "mean"),
    [("a", "b", 1, 1), ("b", "a", 0, 0), ("a", "a", 0.5, 0.5), ("a", "tie", 0.5, 0.75), ("a", None, None, None)],
)
def test_two_orders_become_one_score_and_a_failure_becomes_none(forward, backward, agree, mean):
    votes = read_votes([vote(1, forward), vote(1, backward, "old", "new")], ReadingVotes(), [])
    assert [combine_orders(votes, rule)["score"].item() for rule in ("agree", "mean")] == [agree, mean]
