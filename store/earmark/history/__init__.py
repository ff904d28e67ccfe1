"""A module for each agent, listed in `agents.py`, and what they share. None writes to an agent's files."""
