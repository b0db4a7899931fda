from docs import commands


def test_the_command_reference_is_up_to_date():
    assert commands.PAGE.read_text(encoding="utf-8") == commands.render(), "run: python docs/commands.py"
