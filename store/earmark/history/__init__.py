"""Transcript readers, one per agent. They never write to an agent's files."""
