import codecs
import json
import os
import re
import stat
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import Busy, NotFound, Refused, StoreError
from earmark.stores.saved.file import AlreadySaved, SavedFile
from earmark.text.clean import is_blank
from support.saved import line, message, record, write_saved
from support.sessions import START


def texts(store):
    return [item.text for item in store.load().items]


def test_looking_and_deleting_nothing_create_nothing(store, home):
    assert (store.load().items, store.load().problem, store.stamp()) == ([], None, "")
    with pytest.raises(NotFound):
        store.remove("gone")
    assert [path.name for path in home.iterdir()] == ["app"]


def test_a_new_line_has_the_form_that_pi_recall_writes(store):
    saved = store.add(message("Größe 梨\u2028\ud83d", session_name="pears"), "e1")

    assert uuid.UUID(saved.id).version == 4
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", saved.details["saved_at"])
    assert store.path.read_bytes().decode() == (
        f'{{"type":"recall_message","version":1,"id":"{saved.id}","savedAt":"{saved.details["saved_at"]}",'
        '"source":{"sessionId":"session-2","entryId":"e1","sessionName":"pears","cwd":"/srv/orchard",'
        f'"messageTimestamp":{START}}},"role":"user","text":"Größe 梨\u2028\\ud83d"}}\n'
    )
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(store.path.parent.stat().st_mode) == 0o700
    assert os.listdir(store.path.parent) == ["pi-recall.jsonl"]


def test_another_agents_message_keeps_its_agent_and_its_id(store):
    original = message(agent="codex", session_name="")
    store.add(original, "e1")

    [item] = store.load().items
    assert (item.kind, item.agent, item.message_id) == ("saved", "codex", original.id)
    assert "sessionName" not in json.loads(store.path.read_bytes())["source"]


def test_the_agent_folder_can_be_moved(paths, settings, home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", "~/elsewhere")
    SavedFile(paths, settings).add(message(), "e1")
    assert (home / "elsewhere/pi-recall.jsonl").exists()


@given(st.text(st.characters() | st.sampled_from("\n\r\x85\u2028\ufeff\x1c\ud83d"), min_size=1))
def test_any_text_is_kept_unaltered_unless_blank(store, text):
    store.path.unlink(missing_ok=True)
    if is_blank(text):
        with pytest.raises(Refused, match="blank"):
            store.add(message(text), "e1")
    else:
        store.add(message(text), "e1")
        assert texts(store) == json.loads(json.dumps([text]))


def test_other_lines_are_copied_byte_for_byte(store):
    odd = b" " + line(record(1, "caf?"))[:-1].replace(b"caf?", b"caf\xe9") + b', "n": ' + b"9" * 5000 + b"}\r"
    before = write_saved(odd, record(2, source={"mine": [1.0]})).read_bytes()

    store.remove(store.add(message(), "e1").id)

    assert store.path.read_bytes() == before


def test_a_removed_line_goes_back_to_its_place_once(store):
    before = write_saved(record(1), record(2), record(3)).read_bytes()
    kept = []

    raw = store.remove(record(2)["id"], lambda raw: kept.append((raw, len(store.load().items))))
    assert kept == [(raw, 3)] and len(store.load().items) == 2

    assert store.put_back(raw) == store.put_back(raw)
    assert store.path.read_bytes() == before


def test_no_records_are_no_bytes_and_an_absent_id_writes_nothing(store):
    write_saved(record(1))
    store.remove(record(1)["id"])
    stamp = store.stamp()
    with pytest.raises(NotFound):
        store.remove(record(1)["id"])
    assert (store.path.read_bytes(), store.stamp()) == (b"", stamp)


@pytest.mark.parametrize(("again", "entry"), [(message("Edited."), "e1"), (message(session="fork"), "e9")])
def test_a_message_is_saved_once(store, again, entry):
    first = store.add(message(), "e1")
    with pytest.raises(AlreadySaved) as refusal:
        store.add(again, entry)
    assert store.load().items == [first] == [refusal.value.item]


@pytest.mark.parametrize("fields", [{"cwd": None}, {"cwd": "relative"}, {"session": None}, {"role": "tool"}])
def test_a_line_that_would_lock_pi_recall_out_is_never_written(store, fields):
    with pytest.raises(Refused, match="cannot be saved"):
        store.add(message(**fields), "e1")
    assert not store.path.exists()


@pytest.mark.parametrize(
    "accepted",
    [
        record(2, version=1.0),
        record(2, "\x1c\x85"),
        record(2, "\ud800" + "a" * 49_997),
        record(2, savedAt="2024-02-29T23:59:59.999Z"),
        record(2, savedAt="+010000-01-01T00:00:00.000Z"),
        record(2, source={"entryId": "entry-1"}),
        record(2, source={"messageTimestamp": 8.64e15, "sessionName": "", "agent": 7}),
        record(2, source={"messageTimestamp": 0.5}),
    ],
)
def test_what_pi_recall_accepts_loads(store, accepted):
    write_saved(record(1), accepted)
    assert (len(store.load().items), store.load().problem) == (2, None)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(record(2))[:60], "not valid JSON"),
        (line(record(2, extra=float("nan"))), "NaN"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1]", "not a JSON object"),
        (record(2, type="note"), '"type"'),
        (record(2, version=True), '"version"'),
        (record(2, version=2), "Upgrade earmark"),
        (record(2, id="\ufeff "), '"id"'),
        (record(2, id=record(1)["id"]), "earlier line"),
        (record(2, savedAt="2026-08-04T12:34:56+00:00"), '"savedAt"'),
        (record(2, savedAt="2026-02-29T12:34:56.000Z"), '"savedAt"'),
        (record(2, savedAt="2026-02-20T24:00:00.000Z"), '"savedAt"'),
        (record(2, role=["user"]), '"role"'),
        (record(2, "\u3000"), '"text"'),
        (record(2, "é" * 25_001), "50,000 bytes"),
        (record(2) | {"source": None}, '"source"'),
        (record(2, source={"sessionName": None}), "source.sessionName"),
        (record(2, source={"entryId": 3}), "source.entryId"),
        (record(2, cwd="orchard"), "source.cwd"),
        (record(2, source={"messageTimestamp": True}), "source.messageTimestamp"),
        (record(2, source={"messageTimestamp": -1}), "source.messageTimestamp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_leaves_the_rest_viewable_but_read_only(store, bad, cause):
    before = write_saved(record(1), b"", bad, record(3)).read_bytes()

    contents = store.load()
    assert [item.id for item in contents.items] == [record(1)["id"], record(3)["id"]]
    assert contents.read_only and f"{store.path}, line 3:" in contents.problem and cause in contents.problem
    with pytest.raises(StoreError, match="line 3"):
        store.add(message(), "e1")
    with pytest.raises(StoreError, match="line 3"):
        store.remove(record(1)["id"])
    assert store.path.read_bytes() == before


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda content: codecs.BOM_UTF8 + content,
        lambda content: b"\n" + content.replace(b"\n", b"\n \r\n"),
        lambda content: content.rstrip(),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: content.decode().encode("utf-16"),
    ],
    ids=["bom", "blank lines", "no final line feed", "carriage returns", "utf-16"],
)
def test_a_file_from_an_editor_reads_as_clean_and_is_written_clean(store, saved_as):
    clean = write_saved(record(1, "Äpfel"), record(2)).read_bytes()
    store.path.write_bytes(saved_as(clean))

    assert texts(store) == ["Äpfel", record(2)["text"]]
    store.remove(store.add(message(), "e1").id)
    assert store.path.read_bytes() == clean


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to("other"), "symbolic link"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: (path.touch(), os.truncate(path, 12_582_913)), "too large"),
        (lambda path: path.write_bytes(b"x\n" * 30_000), "more than 20,000 lines"),
        (lambda path: write_saved(*map(record, range(201))), "maxSaved"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_irregular_or_oversized_file_is_left_alone(store, make, cause):
    store.path.parent.mkdir(parents=True)
    make(store.path)
    assert cause in store.load().problem
    stamp = store.stamp()

    with pytest.raises(StoreError, match=cause):
        store.add(message(), "e1")
    assert store.stamp() == stamp and os.listdir(store.path.parent) == ["pi-recall.jsonl"]


def test_loading_makes_the_file_private(store):
    write_saved(record(1)).chmod(0o644)
    store.load()
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


def test_nothing_is_evicted_at_the_limit_until_the_setting_lifts_it_with_a_warning(store, settings):
    write_saved(*map(record, range(199)))
    store.add(message("The last."), "e1")
    with pytest.raises(Refused, match="limit of 200"):
        store.add(message(), "e2")
    assert (len(texts(store)), store.load().warning) == (200, None)

    settings.set("maxSaved", 201)
    store.add(message(), "e2")
    assert len(texts(store)) == 201 and "pi-recall" in store.load().warning


def test_a_lower_setting_still_allows_deleting(store, settings):
    write_saved(*map(record, range(5)))
    settings.set("maxSaved", 2)
    store.remove(record(0)["id"])
    with pytest.raises(Refused, match="limit of 2 "):
        store.add(message(), "e1")


def test_the_size_limit_holds_and_grows_with_the_setting(store, settings):
    write_saved(record(1, padding="x" * 12_580_000))
    with pytest.raises(Refused, match="12,582,912 bytes"):
        store.add(message("y" * 5000), "e1")
    settings.set("maxSaved", 400)
    store.add(message("y" * 5000), "e1")
    assert "pi-recall" in store.load().warning


def test_a_long_message_is_refused_not_cut(store):
    store.add(message("é" * 25_000), "e1")
    with pytest.raises(Refused, match="50,001 bytes"):
        store.add(message("é" * 25_000 + "."), "e2")


def test_an_editors_save_during_a_write_is_not_overwritten(store):
    write_saved(record(1))
    with pytest.raises(Busy, match="Nothing was changed"):
        store.remove(record(1)["id"], lambda raw: write_saved(record(1), record(2)))
    assert len(texts(store)) == 2
