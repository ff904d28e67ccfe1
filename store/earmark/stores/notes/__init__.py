"""Project notes: pi.md, in punched-memory's format."""
