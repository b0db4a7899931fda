import pytest

import judgekit
from judgekit.api import trend
from judgekit.formats.run_folder import RunFolder
from tests.support import Scripted, answers


@pytest.fixture
def nightly(compare, tmp_path):
    def run(name, wins, prompts=40, old="fair", **options):
        new = answers(["good" if n < wins else "poor" for n in range(prompts)], model=name)
        compare(Scripted(), new, answers([old] * prompts, model="old"), out=tmp_path / name, **options)
        return tmp_path / name

    return run


def points(*paths):
    return trend.trend_result(trend.in_order([*map(RunFolder, paths)], "checkpoint"), by_date=False).points


def test_checkpoints_sort_by_number_and_changes_are_paired(nightly, tmp_path):
    runs = nightly("step-1000", 30), nightly("step-200", 10)
    first, second = points(*runs)
    assert (first.model, first.value.value, first.change) == ("step-200", 0.625, None)
    assert (second.value.value, second.change.value, second.breaks) == (0.875, 0.25, [])
    result = judgekit.report(runs, trend_by="checkpoint", out=tmp_path / "trend.html")
    assert "step-1000's win rate rose: +25.0" in result.conclusions[0]


@pytest.mark.parametrize(
    ("change", "cause"), [({"old": "other"}, "baseline"), ({"prompts": 39}, "prompts"), ({"levels": 5}, "judge")]
)
def test_the_line_breaks_where_the_measure_changed(nightly, tmp_path, change, cause):
    runs = nightly("step-1", 10), nightly("step-2", 30, **change)
    second = points(*runs)[1]
    assert cause in second.breaks
    assert second.change is None
    assert "can't be compared" in judgekit.report(runs, trend_by="checkpoint", out=tmp_path / "t.html").conclusions[0]
