"""Keepwise's slash commands, and ours for adding and correcting records."""
