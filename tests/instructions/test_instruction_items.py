"""Instruction files as items, and who loads them."""

import json
import os
import re

import pytest

from earmark.errors import NotFound, Refused
from earmark.history.model import LiveSession
from earmark.kinds import kinds_in_view
from earmark.memory import Memory
from earmark.search.query import Query
from support.doors import ask, run
from support.instructions import instructions, loaders
from support.secrets import github_token
from support.world import ANY_BYTES_IN_NAMES, earmark, git_init, write

DOCUMENT = """---
description: front matter
---
# Zoo

Feed the walrus
twice a day.

<!-- a comment

of two paragraphs -->
## Cleaning
- Rinse the pool,
  and the steps.
  - Use cold water.
1. Dry the floor:

   ```sh
   # not a heading
   - mop
   ```

@other.md

Otters
------
Write `<!-- kept -->` as it is.
"""
PASSAGES = [
    (6, "Zoo", "Feed the walrus\ntwice a day."),
    (13, "Cleaning", "Rinse the pool,\nand the steps."),
    (15, "Cleaning", "Use cold water."),
    (16, "Cleaning", "Dry the floor:\n\n```sh\n# not a heading\n- mop\n```"),
    (27, "Otters", "Write `<!-- kept -->` as it is."),
]


def texts(*arguments, **options):
    return {item.text for item in instructions(*arguments, **options)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_bullet_and_paragraph_is_an_item_in_the_files_order(encoding, line_end):
    write("AGENTS.md", DOCUMENT.replace("\n", line_end).encode(encoding))
    found = instructions()
    assert [(item.details["line"], item.details["section"], item.text) for item in found] == PASSAGES


def test_an_instruction_keeps_its_id_when_lines_are_added_and_goes_with_its_file():
    file = write("AGENTS.md", "- Feed the walrus.\n")
    (before,) = instructions("walrus")
    write(file, "- Wake the otter.\n- Feed the walrus.\n")
    (after,) = instructions("walrus")
    assert (after.id, after.details["line"]) == (before.id, 2)
    file.unlink()
    assert instructions("walrus") == instructions("walrus", "all") == []


def test_it_is_shown_and_quoted_but_never_changed():
    file = write("CLAUDE.md", "# Zoo\n- Feed the walrus.\n")
    (found,) = ask("search", "walrus")
    assert (found["kind"], found["details"]["path"]) == ("instruction", str(file))
    assert run("show", found["id"][:8]).stdout == "Feed the walrus.\n"
    assert "Feed the walrus." in run("quote", found["id"]).stdout
    assert f"line 2 of {file}" in run("forget", found["id"], "--purge", "--yes", status=2).stderr
    assert file.read_text() == "# Zoo\n- Feed the walrus.\n"
    assert os.listdir() == ["CLAUDE.md"]


def test_an_empty_query_lists_them_only_when_they_are_asked_for(memory):
    write("AGENTS.md", "- Feed the walrus.\n")
    memory.records.remember("Otters bite.")

    def kinds(query):
        found = memory.search.find(query).items
        assert memory.search.count(query) == len(found)
        return {item.kind for item in found}

    assert kinds(Query()) == kinds(Query(kinds=kinds_in_view("memory"))) == {"fact"}
    assert kinds(Query("kind:instruction", kinds=kinds_in_view("memory"))) == {"instruction"}
    assert kinds(Query("file:AGENTS.md")) == kinds(Query("walrus")) == {"instruction"}
    assert kinds(Query(kinds=("fact", "instruction"))) == {"fact", "instruction"}


def test_scopes_add_subfolders_and_then_other_projects(home, project):
    git_init(project)
    write("~/.codex/AGENTS.md", "user")
    write("AGENTS.md", "top")
    write("api/GEMINI.md", "subfolder")
    write("~/other/QWEN.md", "elsewhere")
    assert texts(cwd=home / "other") == {"user", "elsewhere"}
    assert texts(scope="cwd") == {"user", "top"}
    assert texts(scope="cwd", cwd=project / "api") == {"user", "top", "subfolder"}
    assert texts(scope="project") == {"user", "top", "subfolder"}
    assert texts(scope="all") == {"user", "top", "subfolder", "elsewhere"}


def test_every_agents_files_are_found_with_those_who_load_them(project):
    git_init(project)
    of_claude = f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(project))}/memory"
    write("~/.gemini/tmp/app/.project_root", str(project))
    write("~/.codex/config.toml", "[features]\nmemories = true\n")
    expected = {
        "app/AGENTS.md": {"pi", "codex", "opencode", "omp", "copilot", "qwen"},
        "app/CLAUDE.md": {"claude", "omp", "copilot"},
        "app/CLAUDE.local.md": {"claude"},
        "app/GEMINI.md": {"gemini", "copilot"},
        "app/QWEN.md": {"qwen"},
        "app/.claude/rules/deep/style.md": {"claude", "copilot"},
        "app/.github/instructions/go.instructions.md": {"copilot"},
        "app/api/AGENTS.md": {"claude", "opencode", "copilot"},
        "AGENTS.md": {"pi", "claude", "omp"},
        ".claude/rules/mine.md": {"claude"},
        ".codex/AGENTS.override.md": {"codex"},
        ".codex/AGENTS.md": set(),
        ".config/opencode/AGENTS.md": {"opencode"},
        ".pi/agent/AGENTS.md": {"pi"},
        ".omp/agent/RULES.md": {"omp"},
        ".copilot/copilot-instructions.md": {"copilot"},
        ".qwen/QWEN.md": {"qwen"},
        f"{of_claude}/MEMORY.md": {"claude"},
        f"{of_claude}/topic.md": {"claude"},
        ".claude/agent-memory/reviewer/MEMORY.md": {"claude"},
        ".codex/memories/memory_summary.md": {"codex"},
        ".gemini/tmp/app/memory/MEMORY.md": {"gemini"},
    }
    for name in expected:
        write(f"~/{name}", name)
    assert loaders() == expected
    assert texts() == set(expected)


def test_settings_change_what_an_agent_loads():
    write(".gemini/settings.json", json.dumps({"context": {"fileName": ["AGENTS.md"]}}))
    write("opencode.jsonc", '{\n// ours\n"instructions": ["docs/*.md"],\n}')
    for name in ("AGENTS.md", "GEMINI.md", "docs/style.md"):
        write(name, name)
    found = loaders()
    assert "gemini" in found["app/AGENTS.md"] - found["app/GEMINI.md"]
    assert found["app/docs/style.md"] == {"opencode"}


def test_imports_and_links_make_one_file_of_several_names(project):
    write("AGENTS.md", "Read @docs/style.md, not `@docs/code.md`, and mail a@docs/code.md.")
    write("docs/style.md", "Use tabs. @../AGENTS.md")
    write("docs/code.md", "Never loaded.")
    (project / "GEMINI.md").symlink_to("AGENTS.md")
    found = loaders()
    assert set(found) == {"app/AGENTS.md", "app/docs/style.md"}
    assert "gemini" in found["app/AGENTS.md"]
    assert found["app/docs/style.md"] == {"claude", "gemini", "copilot", "qwen"}
    assert len(instructions()) == 2


def test_nothing_leads_out_of_a_project_until_it_is_trusted(home, project):
    git_init(project)
    for name in ("imported.md", "linked.md", "rules/ruled.md", "listed.md"):
        write(f"~/private/{name}", f"private {name}")
    write("~/.gemini/oauth.json", "private login")
    write("CLAUDE.md", "@~/private/imported.md\n@../private/imported.md\n@.git/HEAD")
    write("opencode.json", json.dumps({"instructions": ["../private/list*.md"]}))
    write(".gemini/settings.json", json.dumps({"context": {"fileName": "oauth.json"}}))
    (project / "AGENTS.md").symlink_to(home / "private/linked.md")
    (project / ".claude").symlink_to(home / "private")
    assert texts() == texts(scope="all") == set()
    assert "earmark trust" in run("instructions").stderr
    run("trust")
    assert texts("private") == {
        f"private {name}" for name in ("imported.md", "linked.md", "rules/ruled.md", "listed.md")
    }


def test_the_users_own_imports_are_followed():
    write("~/.claude/CLAUDE.md", "@~/notes/mine.md")
    write("~/notes/mine.md", "Be brief.")
    assert texts() == {"Be brief."}


@ANY_BYTES_IN_NAMES
def test_odd_files_hide_no_other(project):
    os.mkfifo("CLAUDE.md")
    (project / "GEMINI.md").mkdir()
    (project / "QWEN.md").symlink_to("QWEN.md")
    write(os.fsdecode(b".claude/rules/\xff.md"), b"caf\xe9 \0 walrus")
    write(".claude/rules/huge.md", "x" * 3_000_000)
    done = earmark("search", "walrus")
    assert "walrus" in done.stdout
    assert "huge.md is too large" in done.stderr
    assert len(ask("instructions")) == 2


def test_a_secret_in_a_file_stays_out_of_the_index():
    token = github_token()
    write("AGENTS.md", f"Deploy with {token}.")
    (found,) = instructions("deploy")
    assert token not in found.text


def test_a_model_is_given_none(memory):
    write("AGENTS.md", "Feed the walrus.")
    (found,) = instructions("walrus")
    assert memory.for_model().search("walrus", None, 10) == []
    with pytest.raises((NotFound, Refused)):
        memory.for_model().lookup.item(found.id)


def told(agent):
    with Memory(session=LiveSession(agent, "one")) as memory:
        injection = memory.context.preview("How do we feed the walrus?")
    return injection.briefing.text + injection.recall.text


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_record_is_not_told_to_the_agent_that_loads_it(memory, is_pinned):
    memory.records.remember("Feed the walrus with clams", pin=is_pinned)
    write("CLAUDE.md", "Be kind. **Feed** the walrus\nwith clams.")
    assert "clams" not in told("claude")
    assert "clams" in told("codex")


@pytest.mark.parametrize(
    ("agent", "name", "content"),
    [
        ("claude", "CLAUDE.md", "Never feed the walrus with clams."),
        ("claude", "CLAUDE.md", "<!-- Feed the walrus with clams. -->"),
        ("claude", "api/CLAUDE.md", "Feed the walrus with clams."),
        ("claude", ".claude/rules/zoo.md", "---\npaths:\n  - zoo/**\n---\nFeed the walrus with clams."),
        ("codex", "AGENTS.md", "- Filler.\n" * 4000 + "- Feed the walrus with clams."),
    ],
    ids=["denied", "comment", "subfolder", "tied to paths", "cut off"],
)
def test_a_record_is_told_unless_the_agent_surely_has_it(memory, agent, name, content):
    memory.records.remember("Feed the walrus with clams")
    write(name, content)
    assert "clams" in told(agent)
