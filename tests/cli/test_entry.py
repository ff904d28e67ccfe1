"""Every listed command is wired to its function, and its words arrive as valid text."""

import os

import pytest

from earmark_cli.table import COMMANDS, build_parser
from support import world

NOT_UTF8 = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"mcp"}))
def test_a_listed_command_has_arguments_of_its_own(name):
    assert build_parser(name).format_usage() != f"usage: earmark {name} [-h]\n"


def test_a_word_that_is_no_utf8_is_taken_as_text():
    stored = world.earmark_json("remember", NOT_UTF8, "opens early", "--tag", NOT_UTF8)
    assert (stored["text"], stored["tags"]) == ("caf\ufffd opens early", ["caf\ufffd"])


@world.ANY_BYTES_IN_NAMES
def test_a_file_name_that_is_no_utf8_still_names_its_file(home):
    world.earmark("remember", "Releases are tagged on Mondays")
    (home / NOT_UTF8).write_text(world.earmark("export").stdout)
    (home / "other").mkdir()
    world.earmark("import", str(home / NOT_UTF8), cwd=home / "other")
    assert "Mondays" in world.earmark("export", cwd=home / "other").stdout
