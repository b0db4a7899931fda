import numpy as np
import polars as pl
import pytest

from benchmarks.score_coverage import EQUAL_CANDIDATES, falls_with_an_interval_below_zero, false_alarms
from judgekit.stats.falls import clear_falls


def changes(values, counts):
    scores = np.repeat(np.array(values, float), counts)
    return pl.DataFrame({"prompt_id": np.arange(len(scores)).astype(str), "score": scores})


UNCHANGED = changes([0], [100])


@pytest.mark.parametrize("setting", list(EQUAL_CANDIDATES)[::2])
def test_an_equal_candidate_is_rarely_said_to_have_fallen(setting):
    assert false_alarms(EQUAL_CANDIDATES[setting], runs=150) <= 0.05


def test_a_fallen_item_and_a_fallen_slice_are_found_with_the_strongest_first():
    item, small_slice = changes([-1, 0, 1], [24, 170, 6]), changes([-0.7, -0.3, 0, 0.3], [15, 8, 5, 4])
    better = changes([0, 1], [60, 40])
    assert clear_falls([better, item, UNCHANGED, small_slice, *[UNCHANGED] * 14]) == [3, 1]


def test_more_looks_need_more_evidence():
    doubtful = changes([-1, 0, 1], [15, 80, 5])
    assert (clear_falls([doubtful]), clear_falls([doubtful, *[UNCHANGED] * 9])) == ([0], [])


def test_a_few_small_falls_could_be_balanced_by_a_rise_that_was_not_seen():
    assert (clear_falls([changes([-0.1], [20])]), clear_falls([changes([-0.1], [60])])) == ([], [0])


def test_repeated_rows_and_copies_of_a_prompt_add_no_evidence():
    copies = changes([-1], [60]).with_columns(cluster=(pl.int_range(60) % 3).cast(pl.String))
    assert clear_falls([copies]) == clear_falls([pl.concat([changes([-1], [3])] * 20)]) == []


def test_tables_too_small_to_test_are_passed_over():
    assert clear_falls([]) == []
    assert clear_falls([UNCHANGED.clear(), changes([-1], [1]), changes([-1], [5000])]) == [2]


def test_a_named_fall_has_an_interval_below_zero():
    named, agreeing = falls_with_an_interval_below_zero(20)
    assert agreeing == named > 50
