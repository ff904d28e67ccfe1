"""Taking a project's memory out, and merging another copy of it in: export, import and sync."""
