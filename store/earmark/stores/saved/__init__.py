"""Saved messages, in the file that pi-recall keeps and can still read."""
