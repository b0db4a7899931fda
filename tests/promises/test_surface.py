"""A program written against a release keeps working."""

from tests.promises.surface import current, released


def test_no_public_name_argument_flag_choice_or_json_key_has_gone():
    """One that ends in ? is optional, and must stay so."""
    assert sorted(released() - current()) == []


def test_nothing_that_was_released_has_gained_a_required_argument():
    before, now = released(), current()
    takes_input = {subject for subject, promise in before if promise.endswith("?")}
    new = [(subject, name) for subject, name in now - before if subject in takes_input and not {"?", "="} & set(name)]
    assert [(subject, name) for subject, name in new if (subject, f"{name}?") not in now] == []


def test_everything_public_is_on_record():
    assert sorted(current() - released()) == [], "run: python -m tests.promises.surface"
