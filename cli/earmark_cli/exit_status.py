"""What every command exits with."""

DONE = 0
NOTHING_FOUND = 1
FAILED = 2
CANCELLED = 130
