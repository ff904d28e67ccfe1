"""The names of the agents that have hooks."""

CLAUDE = "claude"
CODEX = "codex"
GEMINI = "gemini"
