"""The notes menu as data: the TUI draws it as screens, and an RPC client gets it as dialogs."""
