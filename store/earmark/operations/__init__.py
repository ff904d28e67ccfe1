"""What spans the stores: saving, quoting, forgetting, exporting and syncing."""
