"""earmark inside pi: a thin extension relays to a Python child, which holds all the logic."""
