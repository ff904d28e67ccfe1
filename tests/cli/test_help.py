import re
import shlex

import pytest

from earmark_cli.table import COMMANDS, build_parser
from support.doors import run


def test_the_help_fits_a_small_terminal_and_its_commands_are_real():
    lines = run("--help").stdout.splitlines()
    examples = [found[1].split() for line in lines if (found := re.match(r"  earmark (\w.*?)  ", line))]
    assert len(lines) <= 22
    assert max(map(len, lines)) <= 80
    assert len(examples) > 5
    for name, *arguments in examples:
        assert build_parser(name).parse_args(arguments).run


def test_help_all_lists_every_command():
    listed = re.findall(r"(?m)^  ([a-z]+) ", run("help", "all").stdout)
    assert listed == list(COMMANDS)


@pytest.mark.parametrize("words", [["some", "words"], ["flaky", "don't", "$(reboot)"], ["wal"]])
def test_words_are_answered_with_the_command_that_searches_for_them(words):
    message = run(*words, status=2).stderr
    assert shlex.split(message.rpartition(": ")[2]) == ["earmark", "pick", *words]
    assert "Did you mean" not in message


@pytest.mark.parametrize(
    ("typed", "meant"), [("serach", "search"), ("Doctor", "doctor"), ("instal", "install")]
)
def test_a_mistyped_command_gets_the_nearest(typed, meant):
    assert f"Did you mean `earmark {meant}`?" in run(typed, "pi", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("undo", "restore"),
        ("Delete", "forget"),
        ("lesson", "remember --lesson"),
        ("tasks", "pick --view tasks"),
    ],
)
def test_a_usual_word_gets_the_command_that_does_it(typed, meant):
    assert f"Did you mean `earmark {meant}`?" in run(typed, status=2).stderr


def test_help_all_groups_by_the_four_words():
    headings = re.findall(r"(?m)^(\w+):$", run("help", "all").stdout)
    assert headings[:4] == ["History", "Saved", "Memory", "Tasks"]
