import hashlib
import json

import pytest

from support.transcripts import GeminiChat, read_all, read_one, reader_of, spoken

RECAP = "<state_snapshot>all so far</state_snapshot>"


def test_only_what_was_typed_and_answered_is_read(project):
    chat = GeminiChat(project)
    for noise in ("<session_context>Today is Monday</session_context>", "/help", "?"):
        chat.user(noise)
    chat.user(
        "<hook_context>briefing</hook_context>\n\n/etc/hosts is wrong", "<hook_context>x</hook_context>"
    )
    chat.message("info", "Request cancelled.")
    answer = chat.assistant("", toolCalls=[{"name": "read"}], thoughts=[{"description": "hm"}])
    chat.assistant([{"text": "hm", "thought": True}, {"text": "Fix"}, {"text": "ed."}], id=answer)
    chat.message("user", [{"functionResponse": {"response": {"output": "text"}}}])
    prompt = chat.user("the whole of a.py", displayContent=[{"text": "explain @a.py"}])
    chat.user("and @b.py", "\n--- Content from referenced files ---", "the whole of b.py")
    chat.write({"$patch": {"updates": [{"id": prompt, "content": [{"text": "as the model saw it"}]}]}})
    chat.write({"$set": {"summary": "Hosts"}})

    reading = read_one("gemini")
    assert spoken(reading) == [
        "user: /etc/hosts is wrong",
        "assistant: Fixed.",
        "user: explain @a.py",
        "user: and @b.py",
    ]
    assert reading.conversation == ("gemini", chat.id, str(project), "Hosts", None)
    assert reader_of("gemini").resume_command("", reading.conversation) == ["gemini", "--resume", chat.id]


@pytest.mark.parametrize("way", ["$rewindTo", "$set", "$patch"])
def test_rewound_messages_are_marked(project, way):
    chat = GeminiChat(project)
    kept, undone, answer = chat.user("kept"), chat.user("undone"), chat.assistant("oops")
    ways = {
        "$rewindTo": undone,
        "$set": {"messages": [chat.said[kept]]},
        "$patch": {"removeIds": [undone, answer]},
    }
    chat.write({way: ways[way]})
    chat.user("undone")
    assert spoken(read_one("gemini")) == ["user: kept", "[user: undone]", "[assistant: oops]", "user: undone"]


@pytest.mark.parametrize("way", ["$set", "$patch"])
def test_compression_loses_nothing_and_repeats_nothing(project, way):
    chat = GeminiChat(project)
    chat.exchange("old", "ok")
    chat.exchange("recent", "ok")
    before, old_ids, content = read_one("gemini").messages, list(chat.said), chat.path.read_bytes()
    chat.exchange(RECAP, "Got it. Thanks for the additional context!")
    copy = chat.exchange("recent", "ok")
    if way == "$set":
        chat.path.write_bytes(content)
        chat.write({"$set": {"messages": list(chat.said.values())[4:]}})
    else:
        chat.write({"$patch": {"removeIds": old_ids}})
    assert read_one("gemini").messages == before
    chat.write({"$rewindTo": copy})
    assert spoken(read_one("gemini")) == ["user: old", "assistant: ok", "user: recent", "[assistant: ok]"]


def test_an_old_document_is_read_until_a_log_stands_beside_it(project):
    chat = GeminiChat(project)
    chat.exchange("question", "answer")
    document = {"sessionId": chat.id, "messages": list(chat.said.values())}
    chat.path.with_suffix(".json").write_text(json.dumps(document, indent=2), encoding="utf-8-sig")
    chat.user("resumed")
    from_log = read_one("gemini").messages
    chat.path.unlink()
    assert read_one("gemini").messages == from_log[:2]
    chat.path.with_suffix(".json").write_text('{"sessionId": "cut')
    assert "not valid JSON" in read_one("gemini").problem


@pytest.mark.parametrize("is_hashed", [False, True])
def test_the_directory_can_come_from_the_list_of_projects(home, project, monkeypatch, is_hashed):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "moved"))
    folder = hashlib.sha256(bytes(project)).hexdigest() if is_hashed else "app"
    GeminiChat(None, root=home / "moved", project=folder).user("hello")
    assert read_one("gemini").conversation.cwd is None
    for listing in ({"projects": {str(project): "app"}}, {str(project): "app"}):
        (home / "moved/.gemini/projects.json").write_text(json.dumps(listing))
        assert read_one("gemini").conversation.cwd == str(project)


def test_a_subagent_speaks_as_the_assistant_and_resumes_its_parent(project):
    GeminiChat(project, file="parent/child.jsonl", kind="subagent").exchange("a task", "done")
    reading = read_one("gemini")
    assert spoken(reading) == ["assistant: a task", "assistant: done"]
    assert reader_of("gemini").resume_command("", reading.conversation)[-1] == "parent"


def test_a_chat_that_a_hook_names_outside_geminis_folders_is_no_subagents(home, project):
    chat = GeminiChat(project)
    chat.user("hello")
    reading = reader_of("gemini").read(str(chat.path.rename(home / "chat.jsonl")), "")
    assert (spoken(reading), reading.conversation.session) == (["user: hello"], chat.id)


def test_the_sample_transcripts_are_read(home, samples):
    (home / ".gemini/tmp/app").mkdir(parents=True)
    (home / ".gemini/tmp/app/chats").symlink_to(samples / "transcripts/gemini")
    large, snapshot, small, log = read_all("gemini")
    assert (len(large.messages), len(snapshot.messages)) == (4, 2)
    assert spoken(small) == ["user: Hello", "assistant: Hi!"]
    assert spoken(log) == ["user: Say hello and list files.", "assistant: Hello! I listed the files."]


def test_a_prompt_that_resuming_drops_for_its_hook_text_is_not_abandoned(project):
    chat = GeminiChat(project)
    chat.write({"$patch": {"removeIds": [chat.user("<hook_context>briefing</hook_context>\n\nquestion")]}})
    assert spoken(read_one("gemini")) == ["user: question"]
