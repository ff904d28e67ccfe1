"""Turned off it costs nothing, and when it cannot work, words do."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.memory import Memory
from earmark.search.query import Query
from earmark_agent.hooks import answer
from earmark_tui.state import browser
from support.doors import ask, attempt, must, tools_by_command, tools_in_pi
from support.meaning import COUPON_LESSON, safetensors, turn_on, weights, write_model
from support.picker import Driver
from support.world import earmark, write

BY_WORDS = "How do we redeem a coupon inside a transaction?"
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": BY_WORDS}


@pytest.fixture
def without(home, monkeypatch):
    """Makes libraries fail to load in every new process. Gives a file that gets the name of each that is tried."""
    tried = write(home / "tried", "")
    monkeypatch.setenv("PYTHONPATH", str(home / "libraries"))

    def block(*names):
        for name in names:
            note = f"print({name!r}, file=open({str(tried)!r}, 'a'), flush=True)"
            write(home / f"libraries/{name}.py", f"{note}\nraise ModuleNotFoundError(name={name!r})")
        return tried

    return block


def run_in_one_process(*lines):
    """Gives what these commands print."""
    code = "import sys; from earmark_cli.main import main; [main(line.split()) for line in sys.argv[1:]]"
    done = subprocess.run([sys.executable, "-c", code, *lines], input="", capture_output=True, text=True)
    assert done.returncode == 0 and "bug in earmark" not in done.stderr, done.stderr
    return done.stdout


def run_hook():
    """Returns once its child has ended too, which holds the pipe."""
    ended, held = os.pipe()
    event = json.dumps(PROMPT | {"cwd": str(Path.cwd())})
    command = [sys.executable, "-m", "earmark_cli", "hook", "claude"]
    done = subprocess.run(command, input=event, capture_output=True, text=True, pass_fds=[held])
    os.close(held)
    with open(ended) as pipe:
        pipe.read()
    return done.stdout


def use_every_door(terminal, lesson):
    searches = ("search coupon zebra --related", "search --question coupon", "context redeem coupon")
    tool = 'tool memory_search {"query":"coupon"}'
    changes = (f"forget {lesson['id']} --yes", f"restore {lesson['id']}")
    printed = run_in_one_process(*searches, tool, "index", "status", "meaning", "doctor", *changes)
    assert printed.count(COUPON_LESSON) >= 4
    assert COUPON_LESSON in run_hook()
    picker = terminal(sys.executable, "-m", "earmark_cli", "pick", "--view", "memory")
    picker.wait_for("lorry")
    picker.type("redeem coupon zebra")
    picker.wait_for("Related")
    picker.press("ctrl+c")
    picker.wait_exit()
    return printed


def test_turned_off_nothing_imports_numpy(model, lesson, without, terminal):
    must("meaning", "off")
    tried = without("numpy", "huggingface_hub")
    use_every_door(terminal, lesson)
    assert tried.read_text() == ""


def test_turned_on_only_the_download_imports_the_hubs_client(model, lesson, without, terminal):
    tried = without("huggingface_hub")
    assert "is on, with" in run_in_one_process(f"meaning on --model {model}")
    use_every_door(terminal, lesson)
    assert tried.read_text() == ""

    error = earmark("meaning", "on", status=2).stderr

    assert "huggingface_hub cannot be loaded" in error and 'pip install ".[meaning]"' in error
    assert ask("meaning")["model"] == str(model)


def test_without_the_extra_on_says_how_to_install_it(without, home):
    without("numpy", "huggingface_hub")
    for model in ([], ["--model", write_model(home / "model")]):
        error = earmark("meaning", "on", *model, status=2).stderr
        assert "needs the extra `meaning`" in error and 'pip install ".[meaning]"' in error
    assert not ask("meaning")["on"]


def test_if_the_extra_goes_words_work_and_doctor_says_why(model, lesson, without, terminal):
    without("numpy")
    printed = use_every_door(terminal, lesson)
    assert "numpy cannot be loaded" in printed.partition("Meaning")[2]


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def change_choice(**fields):
    return lambda model, choice: choice.write_text(json.dumps(json.loads(choice.read_text()) | fields))


UNREADABLE = "choice.json cannot be read"
# What happens to the model's folder or to the file of the choice, and what is said of it.
DAMAGE = {
    "no folder": (lambda model, choice: shutil.rmtree(model), "config.json is missing"),
    "no weights": (lambda model, choice: (model / "model.safetensors").unlink(), "safetensors is missing"),
    "half the weights": (
        lambda model, choice: cut_short(model / "model.safetensors"),
        "safetensors has changed",
    ),
    "other weights": (
        lambda model, choice: (model / "model.safetensors").write_bytes(safetensors(weights(seed=2))),
        "model.safetensors has changed",
    ),
    "half the tokens": (lambda model, choice: cut_short(model / "vocab.txt"), "vocab.txt has changed"),
    "half a choice": (lambda model, choice: cut_short(choice), UNREADABLE),
    "a list for a choice": (lambda model, choice: choice.write_text("[]"), UNREADABLE),
    "no hashes": (change_choice(hashes=None), UNREADABLE),
    "numbers for hashes": (change_choice(hashes=[1, 2, 3]), UNREADABLE),
    "a NUL in the folder": (change_choice(folder="/a\0"), UNREADABLE),
    "no usual prompts": (change_choice(usual_prompts=""), UNREADABLE),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_after_damage_words_work_in_every_door_and_doctor_says_why(
    damage, model, paths, project, monkeypatch
):
    monkeypatch.setattr(browser, "_PAUSE_SECONDS", 0.001)
    cause_damage, cause = DAMAGE[damage]
    cause_damage(model, paths.meaning_choice)
    must("remember", "The sofa is green")

    assert ask("search", "voucher", "--related") == []
    assert ask("search", "--question", BY_WORDS)[0]["text"] == COUPON_LESSON
    assert COUPON_LESSON in json.dumps(answer("claude", PROMPT | {"cwd": str(project)}))
    for door in (tools_by_command, tools_in_pi):
        assert COUPON_LESSON in door([("memory_search", {"query": BY_WORDS})])[0].text
    with Memory(project) as memory:
        ui = Driver(memory, view="memory")
        listed = ui.search("redeem coupon zebra").listed
        ui.close()
    assert listed == [COUPON_LESSON]
    assert cause in attempt("index").stderr and cause in ask("meaning")["problem"]
    checked = attempt("doctor")
    assert checked.status != 0 and cause in checked.stdout and "earmark meaning on" in checked.stdout

    turn_on()

    assert ask("search", "voucher", "--related")[0]["text"] == COUPON_LESSON


def test_files_that_were_only_touched_are_still_the_model(model):
    write_model(model)
    assert ask("search", "voucher", "--related")[0]["text"] == COUPON_LESSON


def test_a_door_that_stays_open_follows_the_switch_and_the_files(lesson, memory):
    def finds():
        return bool(memory.search.ask(Query("voucher")))

    assert not finds()
    model = turn_on()
    assert finds()
    # The weights are mapped, and to read past a mapped file's end kills the process.
    os.truncate(model / "model.safetensors", 0)
    assert not finds() and "model.safetensors has changed" in memory.problems()[0]
    write_model(model)
    assert finds() and memory.problems() == []
    turn_on("another model", seed=2)
    assert finds()
    must("meaning", "off")
    assert not finds()


def test_a_program_that_earmark_starts_keeps_its_own_number_of_threads(model):
    script = (
        "import os; from earmark.memory import Memory; from earmark.search.query import Query; "
        "print(len(Memory('.').search.ask(Query('voucher'))), os.environ.get('OPENBLAS_NUM_THREADS'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 None\n"
