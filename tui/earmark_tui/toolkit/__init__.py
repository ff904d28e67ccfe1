"""The prompt_toolkit application. Nothing here is imported before the early frame is on the screen."""
