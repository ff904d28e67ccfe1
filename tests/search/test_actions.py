"""Commands and edits as items: finding, ranking, showing and erasing them."""

import json

import pytest

from earmark import clock
from earmark.errors import Refused
from earmark.history.model import Message
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.query import Query
from support.doors import ask, run
from support.projects import add_submodule
from support.secrets import github_token
from support.sessions import START
from support.transcripts import ClaudeSession, OpenCodeDatabase
from support.world import files_holding, git, git_init


def items(memory, text="", **options):
    query = Query(text, **options)
    results = memory.search.find(query)
    assert memory.search.count(query) == results.exact
    return results.items


def texts(memory, text="", **options):
    return [item.text for item in items(memory, text, **options)]


def first_lines(memory, text="", **options):
    return [found.partition("\n")[0] for found in texts(memory, text, **options)]


@pytest.fixture
def session(project):
    session = ClaudeSession(project)
    session.user("why is the walrus slow?")
    session.assistant("Checking the walrus:")
    session.run("grep -r walrus src", "src/zoo.py: walrus")
    session.edit(project / "src/zoo.py", "pass", "feed(walrus)")
    session.run("make walrus", "compiling\nerror: the tusk is missing", exit_code=2)
    session.assistant("The walrus was hungry.")
    return session


def test_prompts_and_answers_lead_and_narration_and_looking_follow(memory, session):
    assert first_lines(memory, "walrus") == [
        "The walrus was hungry.",
        "why is the walrus slow?",
        "make walrus",
        "src/zoo.py",
        "Checking the walrus:",
        "grep -r walrus src",
    ]


def test_an_answer_with_the_words_comes_before_narration_with_the_phrase(memory, session):
    session.assistant("Now the hungry walrus:")
    session.run("true")
    assert texts(memory, "hungry walrus") == ["The walrus was hungry.", "Now the hungry walrus:"]


def test_a_command_that_is_spelt_out_comes_second_though_it_only_looks(memory, session):
    for number in range(6):
        session.user(f"grep the src folder for walrus {number}")
    assert texts(memory, "grep walrus src")[1] == "grep -r walrus src"
    assert texts(memory, "walrus src")[-1] == "grep -r walrus src"


def test_a_word_that_opens_a_line_of_a_here_document_spells_no_command(memory, project):
    session = ClaudeSession(project)
    session.exchange("the tusk is not found", "The tusk is not found yet.")
    session.user("commit that")
    session.run("git commit -F - <<EOF\nfound it\nnot a tusk\nEOF")
    assert [item.kind for item in items(memory, "tusk not found")] == ["message", "message", "command"]


def test_in_a_sentence_only_a_word_that_no_text_holds_is_loosened(memory, session):
    session.user("all otters like herring")
    session.user("small otters line up for herring")
    assert texts(memory, "all otters like herring") == ["all otters like herring"]
    assert texts(memory, "all otters like hering") == ["all otters like herring"]
    assert len(texts(memory, "all otters like")) == 2


def test_related_rows_begin_with_the_text_that_holds_the_words_in_one_place(memory, session):
    filler = " ".join(f"word{number}" for number in range(80))
    session.assistant(f"The otter. {filler} A ladder. {filler} Some paint.")
    session.user("go on")
    session.assistant(f"The otter has a ladder to paint. {filler} {filler.replace('word', 'more')}")
    first, second = texts(memory, "otter ladder paint zeppelin", related=True)[:2]
    assert first.startswith("The otter has a ladder")
    assert second.startswith("The otter. ")


def test_an_empty_query_lists_actions_and_narration_only_when_asked(memory, session):
    spoken = ["The walrus was hungry.", "why is the walrus slow?"]
    assert texts(memory) == spoken
    assert texts(memory, kinds=("saved", "message", "command", "edit")) == spoken
    assert len(texts(memory, "kind:message")) == 3
    assert first_lines(memory, kinds=("command",)) == ["make walrus", "grep -r walrus src"]
    assert first_lines(memory, "is:failed") == ["make walrus"]


def test_a_failed_command_is_found_by_its_error_and_shown_whole(memory, session, project):
    [found] = ask("search", "tusk", "missing")
    assert (found["kind"], found["status"], found["role"]) == ("command", "failed", None)
    assert (found["session"], found["cwd"], found["branch"]) == (session.id, str(project), "main")
    shown = run("show", found["id"]).stdout
    assert shown.startswith("make walrus\n")
    assert "compiling" in shown


def test_the_whole_text_is_the_items_own_once_the_transcript_is_gone(memory, session):
    [edit] = items(memory, "kind:edit")
    assert "-pass" in memory.search.transcripts.whole_text(edit)
    session.path.unlink()
    assert memory.search.transcripts.whole_text(edit) == "src/zoo.py\nfeed(walrus)"


def test_an_action_is_quoted_linked_and_hidden_but_not_saved(memory, session):
    [command] = items(memory, "tusk")
    fact = memory.records.remember("Feed it first").item
    memory.links.link(fact, command, "explains", "")
    assert [node.item.id for _, node in memory.links.tree(fact, 1).root.walk()] == [fact.id, command.id]
    assert quote([command]).startswith('<recalled_memory kind="command"')
    with pytest.raises(Refused):
        memory.saving.save(command)
    memory.removal.forget(command)
    assert items(memory, "tusk") == []
    memory.removal.restore(memory.lookup.forgotten(command.id))
    assert items(memory, "tusk") == [command]


def test_a_result_that_comes_later_completes_its_command(memory, session):
    call = session.call("Bash", command="make otter")
    [running] = items(memory, "otter")
    session.result(call, "Exit code 1\nerror: no river", is_error=True)
    [ended] = items(memory, "otter")
    assert (running.status, ended.status, ended.id) == ("unknown", "failed", running.id)
    assert items(memory, "river") == [ended]


def test_repeats_of_a_command_are_one_row_with_a_count(memory, session):
    for number in range(30):
        session.run("make check")
        session.run("make check", f"error: case {'odd' if number % 3 else 'even'}", exit_code=1)
    session.run("make check-all and a good many other targets, so that this one ranks after them")
    rows = memory.search.find(Query("make check", limit=3)).items
    assert sorted((row.status, row.details["count"]) for row in rows) == [
        ("failed", 30),
        ("ok", 1),
        ("ok", 30),
    ]
    assert [row.details["count"] for row in items(memory, "case even")] == [10]


def test_failures_that_differ_only_in_how_much_output_is_shown_are_one_row(memory, session):
    for ending in ("", " 2>&1", " 2>&1 | tail -20", " | tail -n 50", "|head -5", " | head", " | grep pear"):
        session.run(f"make jam{ending}", "error: no sugar", exit_code=1)
    session.run("make jam | tail -5 && make tea", "error: no sugar", exit_code=1)
    rows = items(memory, "is:failed jam")
    assert sorted(row.details["count"] for row in rows) == [1, 1, 6]


def test_the_conversation_has_its_actions_in_order(memory, session):
    whole = memory.search.transcripts.conversation("claude", session.id, with_actions=True)
    assert [item.kind for item in whole] == ["message", "message", "command", "edit", "command", "message"]
    assert whole[1].details["part"] == "narration"
    assert len(memory.search.transcripts.conversation("claude", session.id)) == 3


def test_file_finds_edits_by_name_path_or_folder_and_the_records_that_cite_it(memory, session, project):
    session.edit(project / "my docs/zoo.py", "a", "b")
    session.edit(project / "lib/src/other.py", "a", "b")
    (project / "src").mkdir()
    (project / "src/zoo.py").touch()
    memory.records.remember("The zoo opens at nine", files=["src/zoo.py"])
    cited = "The zoo opens at nine"
    assert first_lines(memory, "file:zoo.py") == [cited, "my docs/zoo.py", "src/zoo.py"]
    assert first_lines(memory, "file:src/") == [cited, "lib/src/other.py", "src/zoo.py"]
    assert first_lines(memory, "file:./src") == [cited, "src/zoo.py"]
    assert first_lines(memory, f"file:{project}/src/zoo.py feed") == ["src/zoo.py"]
    assert first_lines(memory, 'file:"my docs"') == ["my docs/zoo.py"]
    assert first_lines(memory, "file:oo.py") == []
    assert [found.conversation.session for found in memory.search.conversations(Query("file:zoo.py"))] == [
        session.id
    ]
    assert memory.search.count_conversations(Query("file:nowhere.py")) == 0


def test_a_files_edits_come_from_every_worktree_even_a_removed_one(project, home):
    git_init(project)
    git(project, "worktree", "add", "-q", home / "tree")
    places = [project, home / "tree", project / ".claude/worktrees/gone"]
    sessions = [ClaudeSession(place, time=START + day * clock.DAY) for day, place in enumerate(places)]
    for session, place in zip(sessions, places, strict=True):
        session.edit(place / "src/zoo.py", "a", "b")
        session.edit(place / "old/src/zoo.py", "a", "b")
    with Memory(project) as memory:
        edits = memory.search.transcripts.edits_of("src/zoo.py")
    assert [edit.session for edit in edits] == [session.id for session in sessions[::-1]]
    assert {edit.details["path"] for edit in edits} == {"src/zoo.py"}


def test_a_file_of_a_submodule_has_the_same_edits_in_that_ones_worktree(project, home):
    module, tree = add_submodule(git_init(project), "libs/till"), home / "tree"
    git(module, "worktree", "add", "-q", tree)
    ClaudeSession(project).edit(project / "zoo.py", "a", "of the project")
    ClaudeSession(project, time=START + clock.DAY).edit(module / "zoo.py", "a", "of the submodule")
    ClaudeSession(tree, time=START + 2 * clock.DAY).edit(tree / "zoo.py", "a", "of its worktree")
    for place in (module, tree):
        with Memory(place) as memory:
            found = texts(memory, "file:./zoo.py", scope="project")
        assert found == ["libs/till/zoo.py\nof its worktree", "libs/till/zoo.py\nof the submodule"]


@pytest.mark.parametrize("folder", [".worktrees", "__worktrees"])
def test_a_removed_worktree_beside_the_project_is_known_by_its_name(project, folder):
    git_init(project)
    tree = project.with_name(project.name + folder) / "gone"
    ClaudeSession(project).edit(tree / "src/zoo.py", "a", "b")
    ClaudeSession(tree / "src", time=START + clock.DAY).edit(tree / "src/zoo.py", "b", "c")
    ClaudeSession(project).edit(project.with_name("other" + folder) / "gone/src/zoo.py", "a", "b")
    with Memory(project) as memory:
        edits = memory.search.transcripts.edits_of("src/zoo.py")
    assert [edit.text for edit in edits] == ["src/zoo.py\nc", "src/zoo.py\nb"]


def test_hiding_a_conversation_covers_a_subagent_whose_id_does_not_name_it(memory, project):
    database = OpenCodeDatabase()
    database.session("ses_main", project)
    database.say_1x("ses_main", "user", "feed the walrus")
    database.session("ses_sub", project, parent="ses_main")
    database.say_1x("ses_sub", "user", "find the walrus")
    memory.search.index_history()

    memory.backend.personal.hide("conversation", "opencode:ses_main")
    while_hidden = texts(memory, "walrus")
    memory.backend.personal.unhide("conversation", "opencode:ses_main")

    assert while_hidden == []
    assert texts(memory, "walrus") == ["feed the walrus", "find the walrus"]


def test_a_model_finds_actions_only_when_allowed(memory, session):
    def found():
        done = run("tool", "memory_search", json.dumps({"query": "", "file": "zoo.py"}))
        return "feed(walrus)" in done.stdout

    assert not found()
    memory.settings.set("history.modelSearch", True)
    assert found()


def test_each_message_has_its_own_branch_and_directory(project, home):
    git_init(project)
    other = git_init(home / "other")
    session = ClaudeSession(project)
    session.user("begun here")
    session.user("on the feature", gitBranch="Feature")
    session.user("gone elsewhere", cwd=str(other))
    with Memory(project) as memory, Memory(other) as there:
        assert [(item.text, item.branch) for item in items(memory)] == [
            ("on the feature", "Feature"),
            ("begun here", "main"),
        ]
        assert texts(memory, "branch:feature") == ["on the feature"]
        assert [(item.text, item.cwd) for item in items(there)] == [("gone elsewhere", str(other))]
        hidden = memory.removal.hide_directory(other)
        assert len(texts(memory, scope="all")) == 2
        memory.removal.restore(hidden)
        assert len(texts(memory, scope="all")) == 3


def test_secrets_are_redacted_in_the_index_and_in_the_whole_output(memory, session, paths):
    session.run(f"deploy --token {github_token()}", f"error: {github_token()} was refused", exit_code=1)
    [command] = items(memory, "deploy")
    assert files_holding(github_token(), paths.cache) == []
    assert github_token() not in memory.search.transcripts.whole_text(command)


def test_hiding_a_conversation_covers_its_actions(memory, session):
    memory.removal.hide_conversation("claude", session.id)
    assert items(memory, "walrus") == items(memory, "is:failed") == []


def test_a_purged_fact_returns_in_no_action(memory, session, project, home):
    memory.settings.set("history.keepExpired", True)
    session.run("printf 'note\\nthe vault is at Numbat Street' > notes", "the vault is at numbat street")
    fact = memory.records.remember("The vault is at numbat street.").item
    assert memory.removal.purge(fact).transcripts == [str(session.path)]
    session.edit(project / "later.md", "", "So the vault is at *numbat* street!")
    for _ in ("indexed later", "rebuilt"):
        assert texts(memory, "file:later.md") == ["later.md\nSo [erased]!"]
        assert "numbat" not in memory.search.transcripts.whole_text(items(memory, "printf")[0]).lower()
        assert files_holding("umbat", home) == [session.path]
        memory.search.rebuild()


def test_a_purged_message_returns_in_no_command_that_repeats_a_part_of_it(memory, session, home):
    session.user("Please note that the vault is at numbat street, and its code is qx7numbat42.")
    session.run('echo "the vault is at numbat street" && unlock qx7numbat42')
    [message] = items(memory, "numbat kind:message")
    memory.removal.purge(message)
    assert texts(memory, "unlock") == ['echo "[erased]" && unlock [erased]']
    assert files_holding("numbat", home) == [session.path]


def test_what_the_release_purged_returns_in_no_action_of_any_conversation(memory, project, home):
    said = ClaudeSession(project)
    entry = said.user("the vault is at numbat street")
    purged = Message(entry, "user", said.time, "the vault is at numbat street").id("claude")
    entry = said.user("mind that quokkas guard the gate")
    cut = Message(entry, "user", said.time, "mind that quokkas guard the gate").id("claude")
    memory.backend.personal.hide("erased", purged)
    memory.backend.personal.hide("erased-passage", f"{cut} 10 32")
    done = ClaudeSession(project, time=START + clock.DAY)
    done.run("echo the vault is at numbat street; echo quokkas guard the gate")
    assert texts(memory, "echo") == ["echo [erased]; echo [erased]"]
    assert files_holding("numbat", home / ".cache") == files_holding("quokkas", home / ".cache") == []


def test_a_passage_that_the_release_erased_is_found_in_a_message_that_is_read_differently(memory, project):
    session = ClaudeSession(project)
    text = "\x1b[31mmind that\x1b[0m quokkas guard the gate, please"
    entry = session.user(text)
    start, id_ = text.index("quokkas"), Message(entry, "user", session.time, text).id("claude")
    memory.backend.personal.hide("erased-passage", f"{id_} {start} {text.index(',')}")
    assert texts(memory) == ["mind that [erased], please"]


def test_skipped_records_are_counted_as_a_transcript_grows(memory, session):
    for count in (1, 2):
        with session.path.open("a") as file:
            file.write('{"type":"user","message":{"role":"us\n')
        session.user("go on")
        assert memory.search.transcripts.skipped_records() == {str(session.path): count}
