from earmark_tui.picker import show_notes_menu as run

__all__ = ["run"]
