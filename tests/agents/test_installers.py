import json
import shlex
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import Conflict
from earmark.system.paths import Paths
from earmark_agent.connect import codex, installer
from earmark_agent.connect.jsonc import Document
from earmark_agent.connect.plan import apply
from support import doors
from support.world import EARMARK, write

AGENTS = ["pi", "claude", "codex", "gemini", "opencode", "omp", "copilot", "qwen"]

SETTINGS = """\
// Mine.
{
\t"theme": "dark", // for the night
\t"url": "http://localhost/*x*/",
\t"hooks": {
\t\t"SessionStart": [{"matcher": "", "hooks": [{"type": "command", "command": "my-hook"}]}],
\t},
\t"mcpServers": {
\t\t"other": {"env": {"KEY": "hush-hush"}} /* mine too */
\t}
\t// The end.
}
"""
CONFIG_TOML = """\
# Mine.
model = "x"

[mcp_servers.other]
command = "other"  # keep

# About the last table.
[tui]
theme = "dark"
"""


def run(*arguments, status=0):
    """All that it printed."""
    ended = doors.run(*arguments, status=status)
    return ended.stdout + ended.stderr


def configuration(home):
    files = (
        path for path in home.rglob("*") if path.is_file() and {".local", ".cache"}.isdisjoint(path.parts)
    )
    return {path: path.read_bytes() for path in files}


def state(paths, agent):
    return next(found.state for found in installer.connections(paths) if found.agent == agent)


def approve_codex_hooks(home, group=0):
    """As its /hooks does."""
    path = home / ".codex/hooks.json"
    with (home / ".codex/config.toml").open("a") as config:
        for name, groups in json.loads(path.read_text())["hooks"].items():
            if group < len(groups):
                event = codex._snake_case(name)
                trusted = codex._fingerprint(event, groups[group], 0)
                config.write(f'[hooks.state."{path}:{event}:{group}:0"]\ntrusted_hash = "{trusted}"\n')


@pytest.mark.parametrize("agent", AGENTS)
def test_installing_is_shown_can_be_tried_repeated_and_undone(home, paths, agent):
    planned = run("install", agent, "--dry-run")
    assert "Would create" in planned and not configuration(home)
    shown = run("install", agent)
    installed = configuration(home)
    assert installed and all(str(path) in shown and str(path) in planned for path in installed)
    assert "history.modelSearch" in shown
    assert state(paths, agent) == ("held back" if agent == "codex" else "connected")

    assert "already connected" in run("install", agent)
    assert "Would remove" in run("uninstall", agent, "--dry-run")
    assert configuration(home) == installed
    run("uninstall", agent)
    assert not configuration(home)
    assert "not connected" in run("uninstall", agent)


def test_each_agent_gets_its_own_dialect_in_the_place_that_its_variable_names(home, monkeypatch):
    for variable in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "XDG_CONFIG_HOME",
        "PI_CODING_AGENT_DIR",
    ):
        monkeypatch.setenv(variable, str(home / "moved"))
    for name in ("Claude-Code", "codex", "gemini", "opencode", "oh-my-pi"):
        run("install", name)

    def read(name):
        return (tomllib if name.endswith(".toml") else json).loads((home / "moved" / name).read_text())

    def timeouts(name):
        return {event: groups[0]["hooks"][0]["timeout"] for event, groups in read(name)["hooks"].items()}

    server = {"command": EARMARK, "args": ["mcp", "--lean"]}
    assert read(".claude.json")["mcpServers"]["earmark"] == server | {"type": "stdio"}
    assert (
        read("mcp.json")["mcpServers"] == read(".gemini/settings.json")["mcpServers"] == {"earmark": server}
    )
    assert read("config.toml")["mcp_servers"]["earmark"].items() >= server.items()
    assert read("opencode/opencode.json")["mcp"]["earmark"] == {
        "type": "local",
        "command": [EARMARK, "mcp", "--lean"],
    }
    seconds = {"SessionStart": 10, "UserPromptSubmit": 10, "SessionEnd": 3, "PostToolUse": 10}
    assert timeouts("hooks.json") == seconds
    assert timeouts("settings.json") == seconds | {"SubagentStart": 10, "PostToolUseFailure": 10}
    assert timeouts(".gemini/settings.json") == {
        "SessionStart": 10_000,
        "BeforeAgent": 10_000,
        "SessionEnd": 3000,
        "AfterTool": 10_000,
    }


@pytest.mark.parametrize(
    "resave",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip],
    ids=["plain", "Windows", "unended"],
)
@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [("gemini", ".gemini/settings.json", SETTINGS), ("codex", ".codex/config.toml", CONFIG_TOML)],
    ids=["JSON", "TOML"],
)
def test_the_users_settings_and_comments_stay_byte_for_byte(home, agent, name, text, resave):
    target = write(home / "dotfiles/config", resave(text))
    target.chmod(0o640)
    before = target.read_bytes()
    (home / name).parent.mkdir()
    (home / name).symlink_to(target)

    assert "hush-hush" not in run("install", agent)
    installed = target.read_bytes()
    remaining = iter(installed)
    assert b"earmark" in installed and all(byte in remaining for byte in before)
    assert installed.count(b"\r\n") in (0, installed.count(b"\n"))
    run("uninstall", agent)
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (before, 0o640)
    assert (home / name).is_symlink()


def test_a_moved_earmark_is_updated_in_place_and_the_users_additions_stay(home, paths):
    ours = {"type": "command", "command": "'/old place/earmark' hook gemini", "timeout": 99}
    hooks = {"BeforeAgent": [{"hooks": [ours, {"command": "theirs"}]}], "SessionEnd": None}
    server = {"command": "/old/earmark", "env": {"A": "b"}}
    file = write(
        home / ".gemini/settings.json", json.dumps({"hooks": hooks, "mcpServers": {"earmark": server}})
    )
    assert state(paths, "gemini") == "outdated"

    run("install", "gemini")
    updated = json.loads(file.read_text())
    (group,) = updated["hooks"]["BeforeAgent"]
    assert group["hooks"][0] == ours | {"command": f"{shlex.quote(EARMARK)} hook gemini || true"}
    assert updated["mcpServers"]["earmark"] == {
        "command": EARMARK,
        "args": ["mcp", "--lean"],
        "env": {"A": "b"},
    }
    run("uninstall", "gemini")
    assert json.loads(file.read_text()) == {"hooks": {"BeforeAgent": [{"hooks": [{"command": "theirs"}]}]}}


@pytest.mark.parametrize(
    "text",
    [
        'a = 1\n\n[mcp_servers.earmark]\ncommand = "old"\n[mcp_servers.earmark.env]\nA = "b"\n\n# Keep.\n[z]\n',
        'mcp_servers = { other = { command = "x" } } # Keep.\n',
        '# Keep.\n[mcp_servers]\nearmark = { command = "old" }\nother.command = "x"\n',
    ],
    ids=["in the middle", "inline table", "inline entry"],
)
def test_toml_in_other_shapes(home, text):
    file = write(home / ".codex/config.toml", text)
    run("install", "codex")
    assert tomllib.loads(file.read_text())["mcp_servers"]["earmark"]["command"] == EARMARK
    run("uninstall", "codex")
    assert "earmark" not in file.read_text() and "# Keep." in file.read_text()
    assert tomllib.loads(file.read_text()).keys() - {"mcp_servers"} == tomllib.loads(text).keys() - {
        "mcp_servers"
    }


@pytest.mark.parametrize(
    ("agent", "name", "content", "cause"),
    [
        ("gemini", ".gemini/settings.json", '{\n"a": 1\n"b": 2}', "line 3 is not valid JSON"),
        ("gemini", ".gemini/settings.json", '{"hooks": []}', "hooks is not an object"),
        ("gemini", ".gemini/settings.json", "[]", "does not hold a JSON object"),
        ("gemini", ".gemini/settings.json", "[" * 99_999, "nested too deeply"),
        ("claude", ".claude.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", "model = \n", "not valid TOML"),
        ("codex", ".codex/config.toml", "[a]\nb = 1\n[a.b]\n", "not valid TOML"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_parsed_is_left_alone_with_the_lines_to_add(
    home, paths, agent, name, content, cause
):
    file = write(home / name, content)
    before = file.read_bytes()
    shown = run("install", agent, status=2)
    assert str(file) in shown and cause in shown and f'"{EARMARK}"' in shown
    assert (file.read_bytes(), state(paths, agent)) == (before, "unreadable")


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="tomllib reads TOML 1.1 too")
def test_toml_that_only_one_parser_takes_is_left_alone(home):
    file = write(home / ".codex/config.toml", "newer = {\n  a = 1,\n}\n")
    assert "[mcp_servers.earmark]" in run("install", "codex", status=2)
    assert "earmark" not in file.read_text()


def test_a_broken_file_without_our_entries_does_not_fail_uninstalling(home):
    write(home / ".gemini/settings.json", "{ broken")
    assert "not connected" in run("uninstall", "gemini")


def test_a_read_only_file_is_left_alone_with_the_lines_to_add(home):
    file = write(home / ".gemini/settings.json", SETTINGS)
    file.chmod(0o444)
    shown = run("install", "gemini", status=2)
    assert "read-only" in shown and f'"{EARMARK}"' in shown and file.read_text() == SETTINGS


def test_variables_that_the_user_passes_to_our_server_stay(home, paths):
    file = write(home / ".codex/config.toml", '[mcp_servers.earmark]\nenv_vars = ["MINE"]\n')
    run("install", "codex")
    approve_codex_hooks(home)
    assert {"MINE", "CODEX_HOME"} < set(tomllib.loads(file.read_text())["mcp_servers"]["earmark"]["env_vars"])
    assert state(paths, "codex") == "connected"


def test_a_file_that_the_agent_wrote_meanwhile_is_not_overwritten(paths):
    (change,) = installer.plan(paths, "gemini", adding=True).pending
    write(change.path, '{"new": true}')
    with pytest.raises(Conflict):
        apply(change)
    assert change.path.read_text() == '{"new": true}'


def test_an_installed_hook_is_harmless_once_earmark_is_gone(home):
    run("install", "claude")
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["UserPromptSubmit"]
    command = group["hooks"][0]["command"].replace(EARMARK, str(home / "gone"))
    done = subprocess.run(command, shell=True, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_installing_offers_model_search_once(terminal, memory):
    first = terminal(EARMARK, "install", "codex")
    first.wait_for("/hooks", "[y/N]")
    first.type("y\r")
    assert first.wait_exit() == 0 and memory.settings["history.modelSearch"]
    assert terminal(EARMARK, "install", "gemini").wait_exit() == 0


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,}\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"/'), inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(st.text("abc"), VALUES, max_size=4), VALUES, st.sampled_from([None, 2, "\t"]), st.data()
)
def test_editing_json_changes_one_value_and_no_comment(original, value, indent, data):
    plain = json.dumps(original, indent=indent)
    comment = data.draw(st.sampled_from(["", " // note", " /* note */"]))
    document = Document(plain.replace("\n", f"{comment}\n"))
    document.put(("new", "inner"), value)
    assert document.get(()) == original | {"new": {"inner": value}}
    document.remove(("new", "inner"))
    assert document.text == plain.replace("\n", f"{comment}\n")
    for key in data.draw(st.permutations(list(original))):
        document.remove((key,))
        del original[key]
        assert document.get(()) == original


def test_what_the_user_put_around_our_hook_stays(home, paths):
    run("install", "claude")
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    handler = settings["hooks"]["SessionEnd"][0]["hooks"][0]
    wanted = handler["command"] = f"direnv hook bash; LANG=C {handler['command']}"
    file.write_text(json.dumps(settings))
    run("install", "claude")
    assert json.loads(file.read_text())["hooks"]["SessionEnd"][0]["hooks"][0]["command"] == wanted
    assert state(paths, "claude") == "connected"


def test_opencode_is_disconnected_in_the_file_that_it_was_connected_in(home):
    commented = write(home / ".config/opencode/opencode.jsonc", "// mine\n{}\n")
    run("install", "opencode")
    write(commented.with_suffix(".json"), "{}")
    run("uninstall", "opencode")
    assert "earmark" not in commented.read_text()


@pytest.mark.parametrize("ours", [{}, {"earmark": {"type": "local", "command": ["/moved/earmark", "mcp"]}}])
def test_opencode_2s_own_place_for_servers_is_used_where_it_is_in_use(home, paths, ours):
    others = {"other": {"type": "local", "command": ["other"]}}
    file = write(home / ".config/opencode/opencode.json", json.dumps({"mcp": {"servers": others | ours}}))
    run("install", "opencode")
    servers = json.loads(file.read_text())["mcp"]
    assert list(servers) == ["servers"] and servers["servers"]["earmark"]["command"][0] == EARMARK
    assert state(paths, "opencode") == "connected"

    run("uninstall", "opencode")
    assert json.loads(file.read_text()) == {"mcp": {"servers": others}}


@pytest.fixture
def machine(home, monkeypatch):
    """With Claude Code's and Gemini CLI's settings, and Qwen Code not yet started."""
    write(home / ".claude/settings.json", '{"model": "opus"}\n')
    write(home / ".gemini/settings.json", SETTINGS)
    write(home / "bin/qwen", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    return configuration(home)


def connected(paths):
    return [found.agent for found in installer.connections(paths) if found.state == "connected"]


def test_without_a_name_all_that_are_found_are_shown_and_connected_after_one_yes(
    home, paths, machine, terminal
):
    asking = terminal(EARMARK, "install")
    asking.wait_for("Connect Claude Code, Gemini CLI, Qwen Code? [y/N]", "Would create")
    assert configuration(home) == machine

    write(home / ".claude.json", '{"written": "meanwhile"}')
    asking.type("y\r")
    assert asking.wait_exit() == 0
    assert connected(paths) == ["claude", "gemini", "qwen"]
    assert "meanwhile" in (home / ".claude.json").read_text()


def test_a_no_changes_nothing(home, machine, terminal):
    asking = terminal(EARMARK, "install")
    asking.wait_for("[y/N]")
    asking.type("\r")
    assert asking.wait_exit() != 0
    assert configuration(home) == machine


def test_a_script_needs_yes_to_connect_and_disconnect_all(home, paths, machine):
    refusal = run("install", status=2)
    planned = run("install", "--dry-run")
    assert configuration(home) == machine
    assert "Add --yes" in refusal and "Would change" in planned

    run("install", "--yes")
    assert connected(paths) == ["claude", "gemini", "qwen"]
    assert run("install").count("already connected") == 3

    run("uninstall", "--yes")
    assert configuration(home) == machine


def test_one_agents_broken_file_does_not_stop_the_others(home, paths, machine):
    broken = write(home / ".gemini/settings.json", "{ broken")
    shown = run("install", "--yes", status=2)
    assert connected(paths) == ["claude", "qwen"]
    assert str(broken) in shown and "Gemini CLI:" not in shown


def test_an_agent_with_one_file_left_alone_is_not_called_connected(home, paths, machine):
    write(home / ".claude.json", "{ broken")
    shown = run("install", "--yes", status=2)
    assert connected(paths) == ["gemini", "qwen"]
    assert "Claude Code is only partly connected" in shown and "Connected Claude Code" not in shown


def test_a_saved_message_does_not_make_pi_count_as_found(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    write(home / ".pi/agent/pi-recall.jsonl", "")
    assert "No agent was found" in run("install", "--yes", status=2)
    assert "No agent is connected" in run("uninstall")


@pytest.mark.parametrize(("has_omp", "expected"), [(False, ["pi"]), (True, ["pi", "omp"])])
def test_a_folder_that_pi_and_omp_may_share(home, monkeypatch, has_omp, expected):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(write(home / "shared/settings.json", "{}").parent))
    if has_omp:
        (home / ".omp").mkdir()
    run("install", "--yes")
    assert connected(Paths.of_user()) == expected


def test_what_the_release_installed_is_brought_up_to_date_and_removed(home, paths, machine):
    handler = {"type": "command", "command": f"{EARMARK} hook claude || true", "timeout": 10}
    hooks = {event: [{"hooks": [handler]}] for event in ("SessionStart", "UserPromptSubmit", "SessionEnd")}
    settings = write(home / ".claude/settings.json", json.dumps({"model": "opus", "hooks": hooks}))
    server = {"command": EARMARK, "args": ["mcp"], "type": "stdio"}
    servers = write(home / ".claude.json", json.dumps({"mcpServers": {"earmark": server}}))
    assert state(paths, "claude") == "outdated"

    run("install", "--yes")
    assert json.loads(servers.read_text())["mcpServers"] == {"earmark": server | {"args": ["mcp", "--lean"]}}
    assert json.loads(settings.read_text())["hooks"].items() > hooks.items()

    run("uninstall", "--yes")
    assert json.loads(settings.read_text()) == {"model": "opus"} and not servers.exists()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "\ufeff{\r\n}\r\n",
        '{\n  "mcpServers": {},\n  "theme": "dark"\n}\n',
        '{\n  "hooks": {\n    "SessionEnd": []\n  }\n}\n',
        '{"hooks": {}}',
    ],
    ids=range(6),
)
def test_what_was_empty_before_is_there_again_after_uninstalling(home, paths, text):
    file = write(home / ".gemini/settings.json", text)
    run("install", "gemini")
    run("install", "gemini")
    assert state(paths, "gemini") == "connected"

    run("uninstall", "gemini")
    assert file.read_bytes() == text.encode()
    assert not (paths.data / "installed").exists()


@pytest.mark.parametrize(
    ("agent", "name", "settings", "named"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        ("qwen", ".qwen/settings.json", {"mcp": {"excluded": ["earmark"]}}, "mcp.excluded"),
        ("qwen", ".qwen/settings.json", {"mcp": {"allowed": ["git*"]}}, "mcp.allowed"),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["github"]}}, "mcp.allowed"),
        ("gemini", ".gemini/mcp-server-enablement.json", {"earmark": {"enabled": False}}, "enabled"),
        ("copilot", ".copilot/settings.json", {"disabledMcpServers": ["earmark"]}, "disabledMcpServers"),
        ("omp", ".omp/agent/mcp.json", {"disabledServers": ["earmark"]}, "disabledServers"),
        ("opencode", ".config/opencode/opencode.json", {"mcp": {"earmark": {"enabled": False}}}, "enabled"),
        ("pi", ".pi/agent/settings.json", {"extensions": ["-extensions/earmark/index.ts"]}, "extensions"),
    ],
)
def test_doctor_names_a_setting_that_switches_us_off(home, paths, agent, name, settings, named):
    file = write(home / name, json.dumps(settings))
    run("install", agent)
    shown = run("doctor")
    assert state(paths, agent) == "held back"
    assert f"{named}` in {file}" in shown and ": connected" not in shown


def test_codex_is_connected_once_our_own_hooks_are_approved(home, paths):
    theirs = {"SessionStart": [{"hooks": [{"type": "command", "command": "theirs"}]}]}
    write(home / ".codex/hooks.json", json.dumps({"hooks": theirs}))
    run("install", "codex")
    approve_codex_hooks(home, group=0)
    assert "approve them in /hooks" in run("doctor")

    approve_codex_hooks(home, group=1)
    assert state(paths, "codex") == "connected"


def test_codex_holds_back_a_hook_that_has_changed_since_its_approval(home, paths):
    run("install", "codex")
    file = home / ".codex/hooks.json"
    file.write_text(file.read_text().replace(str(EARMARK), "/earlier/earmark"))
    approve_codex_hooks(home)
    run("install", "codex")
    assert state(paths, "codex") == "held back"


def test_a_hook_has_the_fingerprint_that_codex_0_177_gives_it():
    handler = {"type": "command", "command": "'/é x/earmark' hook codex || true", "timeout": 10}
    fingerprint = codex._fingerprint("post_tool_use", {"matcher": "Bash", "hooks": [handler]}, 0)
    assert fingerprint == "sha256:7a7dc1930152f03be771d762b286d5a8b122ec3f3fa61c3efbfaf57546d8c49e"


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("./notify; /bin/earmark hook claude || true", ["./notify; true"]),
        ("tee log | '/o'\"'\"'n eil/python' -P -m earmark_cli hook claude", ["tee log | true"]),
        ("sh -c 'earmark hook claude && ./notify'", ["sh -c 'true && ./notify'"]),
        ("echo earmark hook ran", ["echo earmark hook ran"]),
        ("LANG=C '/my tools/earmark' hook claude 2>&1", []),
    ],
)
def test_uninstalling_keeps_a_command_that_the_user_joined_to_ours(home, command, left):
    groups = [{"hooks": [{"type": "command", "command": command}]}]
    file = write(
        home / ".claude/settings.json", json.dumps({"model": "opus", "hooks": {"SessionEnd": groups}})
    )
    run("uninstall", "claude")
    groups = json.loads(file.read_text()).get("hooks", {}).get("SessionEnd", [])
    assert [group["hooks"][0]["command"] for group in groups] == left


def test_a_hook_that_the_user_wrapped_follows_a_moved_earmark(home, paths):
    run("install", "claude")
    file = home / ".claude/settings.json"
    file.write_text(file.read_text().replace(f"{EARMARK} hook", "LANG=C /gone/earmark hook"))
    assert state(paths, "claude") == "outdated"

    run("install", "claude")
    assert file.read_text().count(f"LANG=C {EARMARK} hook claude") == 6


def test_doctor_tries_the_program_that_the_agents_are_given(home, monkeypatch):
    write(home / "venv/earmark", "#!/gone/python\n").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(home / "venv/python"))
    run("install", "gemini")
    shown = run("doctor", status=2)
    assert "does not start" in shown and ": connected" not in shown
