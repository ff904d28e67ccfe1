"""What differs between the agents: the pinned package, how to point it at the model, and its tools' spelling."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from real_agents.model import URL, Call


class Agent(NamedTuple):
    # As earmark calls it.
    name: str
    title: str
    version: str
    # npm packages, all in that version. pi has none here, since it comes with the other tests' tools.
    packages: Sequence[str]
    # Below `node_modules`. `{cpu}` is npm's name for the machine's processor.
    program: str
    # The command for one conversation without a terminal. The prompt is added at the end.
    command: Sequence[str]
    # The user's own settings, by their paths in the home.
    files: Mapping[str, str]
    # A pattern for its transcripts in the home.
    transcripts: str
    # The model's replies that search the memory, run a command, and replace a text in a file.
    search: Callable[[str], list]
    shell: Callable[[str], list]
    edit: Callable[[str, str, str], list]
    # Those that read a file, if it has a tool for that.
    read: Callable[[str], list] | None = None
    variables: Mapping[str, str] = {}
    # Whether `program` is to be compiled by Bun into one file, as pi's standalone binary is.
    is_compiled: bool = False


def _json(**content):
    return json.dumps(content, indent=2) + "\n"


_PI_MODELS = _json(
    providers={
        "mock": {
            "baseUrl": f"{URL}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [{"id": "scripted"}],
        }
    }
)
PI = Agent(
    name="pi",
    title="pi, Node",
    version="1.10.0",
    packages=(),
    program="@earendil-works/pi-coding-agent/dist/bundle/cli.js",
    command=("pi", "-p"),
    files={
        ".pi/agent/models.json": _PI_MODELS,
        ".pi/agent/settings.json": _json(defaultProvider="mock", defaultModel="scripted"),
    },
    variables={"PI_OFFLINE": "1"},
    transcripts=".pi/agent/sessions/*/*.jsonl",
    search=lambda query: [Call("memory_search", {"query": query})],
    read=lambda path: [Call("read", {"path": path})],
    shell=lambda command: [Call("bash", {"command": command})],
    edit=lambda path, old, new: [Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})],
)
PI_BUN = PI._replace(title="pi, Bun", command=("sh", "-c", 'exec bun "$(command -v pi)" -p "$0"'))
PI_BINARY = PI._replace(
    title="pi, binary", program="@earendil-works/pi-coding-agent/dist/bun/cli.js", is_compiled=True
)

CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    version="2.1.358",
    packages=("@anthropic-ai/claude-code",),
    program="@anthropic-ai/claude-code-linux-{cpu}/claude",
    command=("claude", "--permission-mode=default", "--allowedTools=Bash,Read,Edit,mcp__earmark", "-p"),
    files={".claude/settings.json": _json(cleanupPeriodDays=20)},
    variables={
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_AUTH_TOKEN": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    transcripts=".claude/projects/*/*.jsonl",
    search=lambda query: [Call("mcp__earmark__memory_search", {"query": query})],
    shell=lambda command: [Call("Bash", {"command": command})],
    read=lambda path: [Call("Read", {"file_path": path})],
    edit=lambda path, old, new: [
        Call("Read", {"file_path": path}),
        Call("Edit", {"file_path": path, "old_string": old, "new_string": new}),
    ],
)

_CODEX_CONFIG = f"""\
model = "scripted"
model_provider = "mock"
check_for_update_on_startup = false
# The scenario has a namespace of its own, in which Codex cannot always make another.
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
wire_api = "responses"
"""


def _codex_patch(path, old, new):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
    return [Call("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"})]


CODEX = Agent(
    name="codex",
    title="Codex CLI",
    version="0.177.3",
    packages=("@openai/codex",),
    program="@openai/codex/bin/codex.js",
    # The flag stands in for the person's approval in /hooks.
    command=("codex", "exec", "--dangerously-bypass-hook-trust"),
    files={".codex/config.toml": _CODEX_CONFIG},
    transcripts=".codex/sessions/**/*.jsonl",
    search=lambda query: [Call("memory_search", {"query": query}, namespace="mcp__earmark")],
    shell=lambda command: [Call("exec_command", {"cmd": command})],
    edit=_codex_patch,
)

GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    version="0.72.0",
    packages=("@google/gemini-cli",),
    program="@google/gemini-cli/bundle/gemini.js",
    command=("gemini", "--yolo", "--model=gemini-2.5-flash", "-p"),
    files={
        ".gemini/settings.json": _json(
            security={"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            general={"enableAutoUpdate": False},
            privacy={"usageStatisticsEnabled": False},
        )
    },
    variables={"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "none", "GEMINI_CLI_NO_RELAUNCH": "true"},
    transcripts=".gemini/tmp/*/chats/*.jsonl",
    read=lambda path: [Call("read_file", {"file_path": path})],
    search=lambda query: [Call("mcp_earmark_memory_search", {"query": query})],
    shell=lambda command: [Call("run_shell_command", {"command": command})],
    edit=lambda path, old, new: [
        Call("replace", {"file_path": path, "instruction": "Edit", "old_string": old, "new_string": new})
    ],
)

_OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": "none"},
    "models": {"scripted": {"limit": {"context": 128_000, "output": 4000}}},
}
OPENCODE_1 = Agent(
    name="opencode",
    title="OpenCode 1",
    version="1.19.5",
    packages=("opencode-ai",),
    program="opencode-linux-{cpu}/bin/opencode",
    command=("opencode", "run"),
    files={
        ".config/opencode/opencode.json": _json(
            enabled_providers=["mock"], model="mock/scripted", provider={"mock": _OPENCODE_PROVIDER}
        )
    },
    variables={
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        # With any plugin, it would wait for npm.
        "npm_config_offline": "true",
        "npm_config_fetch_retries": "0",
    },
    transcripts=".local/share/opencode/opencode*.db",
    search=lambda query: [Call("earmark_memory_search", {"query": query})],
    read=lambda path: [Call("read", {"filePath": path})],
    shell=lambda command: [Call("bash", {"command": command, "description": "Check"})],
    edit=lambda path, old, new: [
        Call("read", {"filePath": path}),
        Call("edit", {"filePath": path, "oldString": old, "newString": new}),
    ],
)
OPENCODE_2 = OPENCODE_1._replace(
    title="OpenCode 2",
    version="2.2.5",
    packages=("@opencode/cli",),
    program="@opencode/cli-linux-{cpu}/bin/opencode",
    search=lambda query: [
        Call("execute", {"code": f"return await tools.earmark.memory_search({{query: {query!r}}})"})
    ],
    shell=lambda command: [Call("shell", {"command": command})],
    read=lambda path: [Call("read", {"path": path})],
    edit=lambda path, old, new: [
        Call("read", {"path": path}),
        Call("edit", {"path": path, "oldString": old, "newString": new}),
    ],
)

_OMP_CONFIG = """\
modelRoles: {default: mock/scripted}
startup: {checkUpdate: false, setupWizard: false}
marketplace: {autoUpdate: "off"}
dev: {autoqa: false}
"""


def _omp_edit(path, old, new):
    """It edits by line, and wants the tag that reading the file gave."""

    def replace_first_line(heard):
        tagged = re.findall(rf"\[{re.escape(os.path.basename(path))}#\w+\]", heard)[-1]
        return Call("edit", {"i": "Edit", "input": f"{tagged}\nPUT 1.=1:\n+{new}\n"})

    return [Call("read", {"i": "Read", "path": path}), replace_first_line]


OMP = Agent(
    name="omp",
    title="oh-my-pi",
    version="18.2.3",
    packages=("@oh-my-pi/pi-coding-agent",),
    program="@oh-my-pi/pi-coding-agent/dist/cli.js",
    command=("omp", "-p"),
    files={".omp/agent/models.yml": _PI_MODELS, ".omp/agent/config.yml": _OMP_CONFIG},
    variables={"PI_OFFLINE": "1"},
    transcripts=".omp/agent/sessions/*/*.jsonl",
    search=lambda query: [
        Call(
            "write",
            {
                "i": "Search",
                "path": "xd://mcp__earmark_memory_search",
                "content": json.dumps({"query": query}),
            },
        )
    ],
    shell=lambda command: [Call("bash", {"i": "Check", "command": command})],
    edit=_omp_edit,
    read=lambda path: [Call("read", {"i": "Read", "path": path})],
)

COPILOT = Agent(
    name="copilot",
    title="Copilot CLI",
    version="1.0.102",
    packages=("@github/copilot",),
    program="@github/copilot-linux-{cpu}/copilot",
    command=("copilot", "--allow-all-tools", "-p"),
    files={},
    variables={
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_MODEL": "scripted",
    },
    transcripts=".copilot/session-state/*/events.jsonl",
    read=lambda path: [Call("view", {"path": path})],
    search=lambda query: [Call("earmark-memory_search", {"query": query})],
    shell=lambda command: [Call("bash", {"command": command, "description": "Check"})],
    edit=lambda path, old, new: [Call("edit", {"path": path, "old_str": old, "new_str": new})],
)

QWEN = Agent(
    name="qwen",
    title="Qwen Code",
    version="0.24.4",
    packages=("@qwen-code/qwen-code",),
    program="@qwen-code/qwen-code/cli-entry.js",
    command=("qwen", "--yolo"),
    files={
        ".qwen/settings.json": _json(
            security={"auth": {"selectedType": "openai"}},
            general={"enableAutoUpdate": False},
            privacy={"usageStatisticsEnabled": False},
            memory={"enableManagedAutoMemory": False},
        )
    },
    variables={"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "scripted"},
    transcripts=".qwen/projects/*/chats/*.jsonl",
    read=lambda path: [Call("read_file", {"file_path": path})],
    search=lambda query: [
        Call("tool_call", {"name": "mcp__earmark__memory_search", "arguments": {"query": query}})
    ],
    shell=lambda command: [Call("run_shell_command", {"command": command})],
    edit=lambda path, old, new: [
        Call("read_file", {"file_path": path}),
        Call("edit", {"file_path": path, "old_string": old, "new_string": new}),
    ],
)

AGENTS = {
    "pi": PI,
    "pi-bun": PI_BUN,
    "pi-binary": PI_BINARY,
    "claude": CLAUDE,
    "codex": CODEX,
    "gemini": GEMINI,
    "opencode1": OPENCODE_1,
    "opencode2": OPENCODE_2,
    "omp": OMP,
    "copilot": COPILOT,
    "qwen": QWEN,
}
