"""`earmark meaning on` without a folder, against a hub on loopback that serves the tiny model."""

import hashlib
import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from earmark.search.meaning.choice import DEFAULT_MODEL, FILES
from support.doors import ask, must
from support.meaning import COUPON_LESSON, write_model

# The hub's client reads its address as it is imported, so each run is a new process.
WITH_OTHER_HASHES = """
import sys
from earmark.search.meaning import choice
from earmark_cli.main import main
choice.DEFAULT_HASHES[:] = sys.argv[1:]
sys.exit(main(["meaning", "on", "--json"]))
"""


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {name: (folder / name).read_bytes() for name in FILES}
        self.hashes = [hashlib.sha256(content).hexdigest() for content in self.files.values()]
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def turn_on(self, status=0):
        """With the hashes of the files as they were at first for the pinned ones."""
        self.requests.clear()
        command = [sys.executable, "-c", WITH_OTHER_HASHES, *self.hashes]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    @property
    def fetched(self):
        return [request.path.rpartition("/")[2] for request in self.requests if request.command == "GET"]

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self)
        # Only a commit is served: a branch may move.
        asked = re.fullmatch(rf"/{DEFAULT_MODEL}/resolve/([0-9a-f]{{40}})/(.+)", self.path)
        content = self.server.files.get(asked[2]) if asked else None
        if content is None:
            self.send_error(404)
            return b""
        self.send_response(200)
        self.send_header("X-Repo-Commit", asked[1])
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub(write_model(tmp_path / "served"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    yield server
    server.close()


def test_the_model_is_fetched_once_and_then_only_what_is_damaged(hub, lesson, paths, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_of_the_user")
    done = hub.turn_on()

    assert f"Fetching {DEFAULT_MODEL}" in done.stderr and hub.fetched == list(FILES)
    assert json.loads(done.stdout)["model"] == str(paths.default_model)
    assert not any("Authorization" in request.headers for request in hub.requests)
    assert sorted(file.name for file in paths.default_model.iterdir()) == sorted(FILES)
    assert ask("search", "voucher", "--related")[0]["text"] == COUPON_LESSON

    assert f"still in {paths.default_model}" in must("meaning", "off")
    assert "Fetching" not in hub.turn_on().stderr and hub.requests == []

    (paths.default_model / "vocab.txt").write_text("damaged")
    hub.turn_on()
    assert hub.fetched == ["vocab.txt"] and ask("meaning")["problem"] is None


def test_a_file_with_another_hash_is_refused_and_deleted(hub, paths):
    hub.files["model.safetensors"] += b" "

    error = hub.turn_on(status=2).stderr

    assert "model.safetensors of" in error and "does not have the expected SHA-256" in error
    assert sorted(file.name for file in paths.default_model.iterdir()) == ["config.json", "vocab.txt"]
    assert not ask("meaning")["on"]


@pytest.mark.parametrize("fault", ["is down", "lacks the files"])
def test_a_hub_that_gives_nothing_is_a_clear_error(fault, hub):
    if fault == "is down":
        hub.close()
    hub.files.clear()

    error = hub.turn_on(status=2).stderr.splitlines()[-1]

    assert f"config.json of {DEFAULT_MODEL} could not be fetched" in error and "--model FOLDER" in error
    assert must("meaning") == "Search by meaning is off. `earmark meaning on` turns it on.\n"


def test_a_folder_that_cannot_be_made_is_not_blamed_on_the_model(hub, paths):
    paths.default_model.parent.mkdir(parents=True)
    paths.default_model.write_text("in the way")
    assert f"{paths.default_model} cannot be made" in hub.turn_on(status=2).stderr
