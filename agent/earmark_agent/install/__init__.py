"""Connecting agents to earmark and disconnecting them. Installers only plan; `plan.py` does the writing."""
