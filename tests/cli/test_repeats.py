import pytest
import typer

from unseen.cli.app import app


def single_flags(command, words=()):
    for word, below in getattr(command, "commands", {}).items():
        yield from single_flags(below, (*words, word))
    for each in command.params:
        if each.param_type_name == "option" and not each.multiple and not each.is_flag:
            yield words, each.opts


@pytest.mark.slow
def test_every_command_refuses_a_repeated_flag(run):
    flags = list(single_flags(typer.main.get_command(app)))
    assert len(flags) > 100
    for words, names in flags:
        code, _, error = run(*words, names[0], "1", f"{names[-1]}=2", "--help")
        assert code == 2 and "is given 2 times" in error, (words, names)


@pytest.mark.parametrize("flags", [("--json", "--json"), ("--group", "a", "--group", "b")])
def test_switches_and_lists_may_be_repeated(run, flags):
    error = run("audit", "none.csv", "none.csv", *flags)[2]
    assert "no such file" in error and "is given" not in error
