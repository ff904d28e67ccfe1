"""What spans the sources: saving, quoting, forgetting, exporting and syncing."""
