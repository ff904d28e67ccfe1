"""Any sequence of operations leaves saved messages, hidden messages, pi.md and the index as a plain model says.

Two openings of the memory take turns, as two processes would. The database has its own model, in
tests/workspace.
"""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from earmark.errors import Refused
from earmark.kinds import KINDS
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.system.paths import Paths
from support.faults import THOROUGH
from support.filled_project import everything
from support.sessions import PiSession

MAX_SAVED = 2
ENDINGS = st.sampled_from(["", " **bold**", " 明天", " <&>", " - [x] y", " ## z"])
ANY = st.integers(0, 99)


class Stores(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir=Path.home()))
        self.project, paths = self.home / "app", Paths.inside(self.home)
        self.project.mkdir()
        self.memories = [Memory(self.project, paths=paths) for _ in range(2)]
        self.memory.settings.set("saved.maxSaved", MAX_SAVED)
        self.memories[1].settings.refresh()
        self.transcript = PiSession(self.project, folder=paths.pi_agent / "sessions/app")
        self.made = 0
        # By text: the messages of the transcript, those of them that are hidden, and the saved ones in order.
        self.said, self.hidden, self.saved, self.unsaved = set(), set(), [], set()
        # By text: each entry's kind and status.
        self.entries, self.trashed = {}, {}

    def teardown(self):
        for memory in self.memories:
            memory.close()
        shutil.rmtree(self.home)

    @property
    def memory(self):
        return self.memories[0]

    def new_text(self, ending):
        self.made += 1
        return f"word{self.made}x{ending}"

    def live(self, texts, choice):
        text = sorted(texts)[choice % len(texts)]
        return next(item for item in everything(self.memory, KINDS) if item.text == text)

    def gone(self, texts, choice, kinds):
        text = sorted(texts)[choice % len(texts)]
        return next(item for item in self.memory.removal.trash() if item.text == text and item.kind in kinds)

    def messages(self):
        return self.said - self.hidden - set(self.saved)

    @rule()
    def take_turns(self):
        self.memories.reverse()

    @rule()
    def lose_the_index(self):
        shutil.rmtree(self.memory.paths.cache, ignore_errors=True)

    @rule(ending=ENDINGS)
    def say(self, ending):
        self.transcript.assistant(text := self.new_text(ending))
        self.said.add(text)

    @precondition(lambda self: self.saved and not self.hidden)
    @rule()
    def expire_the_transcript(self):
        self.transcript.path.unlink()
        self.transcript = PiSession(
            self.project, folder=self.transcript.path.parent, time=self.transcript.time
        )
        self.said = set()

    @precondition(messages)
    @rule(choice=ANY)
    def save(self, choice):
        message = self.live(self.messages(), choice)
        if len(self.saved) == MAX_SAVED:
            with pytest.raises(Refused, match="limit"):
                self.memory.saving.save(message)
        else:
            self.saved.append(self.memory.saving.save(message).text)

    @precondition(lambda self: self.saved)
    @rule(choice=ANY)
    def unsave(self, choice):
        self.memory.removal.forget(item := self.live(self.saved, choice))
        self.saved.remove(item.text)
        self.unsaved.add(item.text)

    @precondition(lambda self: self.unsaved - self.hidden - set(self.saved) and len(self.saved) < MAX_SAVED)
    @rule(choice=ANY)
    def save_again(self, choice):
        item = self.gone(self.unsaved - self.hidden - set(self.saved), choice, ["saved"])
        self.saved.append(self.memory.removal.restore(item).text)
        self.unsaved.remove(item.text)

    @precondition(messages)
    @rule(choice=ANY)
    def hide(self, choice):
        self.memory.removal.forget(item := self.live(self.messages(), choice))
        self.hidden.add(item.text)

    @precondition(lambda self: self.hidden)
    @rule(choice=ANY)
    def unhide(self, choice):
        self.hidden.remove(self.memory.removal.restore(self.gone(self.hidden, choice, ["message"])).text)

    @rule(kind=st.sampled_from(["todo", "decision", "gotcha"]), ending=ENDINGS)
    def note(self, kind, ending):
        entry = self.memory.records.create(kind, self.new_text(ending))
        self.entries[entry.text] = (kind, entry.status)

    @precondition(lambda self: self.entries)
    @rule(choice=ANY, ending=ENDINGS)
    def edit_or_tick(self, choice, ending):
        entry = self.live(self.entries, choice)
        if entry.kind == "todo" and entry.status != "done":
            self.memory.records.set_status(entry, "done")
            self.entries[entry.text] = ("todo", "done")
        else:
            self.memory.records.edit(entry, text := self.new_text(ending))
            self.entries[text] = self.entries.pop(entry.text)

    @precondition(lambda self: self.entries)
    @rule(choice=ANY)
    def edit_by_hand(self, choice):
        old = sorted(self.entries)[choice % len(self.entries)]
        word, new_word, notes = old.split()[0], self.new_text(""), self.project / "pi.md"
        notes.write_text(notes.read_text().replace(word, new_word))
        self.entries[old.replace(word, new_word)] = self.entries.pop(old)

    @precondition(lambda self: self.entries)
    @rule(choice=ANY)
    def trash(self, choice):
        self.memory.removal.forget(entry := self.live(self.entries, choice))
        self.trashed[entry.text] = self.entries.pop(entry.text)

    @precondition(lambda self: self.trashed)
    @rule(choice=ANY)
    def restore(self, choice):
        self.memory.removal.restore(entry := self.gone(self.trashed, choice, KINDS))
        self.entries[entry.text] = self.trashed.pop(entry.text)

    @invariant()
    def both_see_what_the_model_says(self):
        expected = dict.fromkeys(self.messages(), ("message", None)) | self.entries
        expected |= dict.fromkeys(self.saved, ("saved", None))
        for memory in self.memories:
            found = [(item.text, (item.kind, item.status)) for item in everything(memory, KINDS)]
            assert sorted(found) == sorted(expected.items())
            assert sorted(item.text for item in memory.backend.saved.load().items) == sorted(self.saved)
            newest = f"word{self.made}x"
            by_word = [item.text for item in memory.search.find(Query(f'"{newest}"')).items]
            assert by_word == [text for text in expected if text.startswith(newest)]


TestStores = Stores.TestCase
TestStores.settings = settings(max_examples=60 if THOROUGH else 5, stateful_step_count=30)
