"""earmark's library. Start from `earmark.memory.Memory`; it knows no terminal and no agent protocol."""

__version__ = "0.2.0"
