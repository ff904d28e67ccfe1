"""What `earmark search` says about a query that may not do what was meant."""

import pytest

from support.doors import run
from support.world import git_init


@pytest.mark.parametrize(("word", "offered"), [("is:faild", "failed"), ("since:lately", "yesterday")])
def test_a_filter_with_an_unknown_value_is_named_and_still_found_as_text(project, word, offered):
    run("remember", f"The log says {word}", cwd=project)
    done = run("search", word, cwd=project)
    assert "The log says" in done.stdout
    assert word in done.stderr
    assert offered in done.stderr


def test_related_is_offered_only_for_several_words(project):
    one = run("search", "is:failed", "numbat", cwd=project, status=1)
    two = run("search", "is:failed", "numbat", "quoll", cwd=project, status=1)
    assert one.stderr.strip() == "Nothing found."
    assert "--related" in two.stderr


def test_the_nearest_scope_with_matches_is_offered(project):
    git_init(project)
    (project / "src").mkdir()
    run("todo", "add", "Feed the numbat", cwd=project)
    done = run("search", "numbat", cwd=project / "src", status=1)
    assert "--scope project" in done.stderr
