"""The agents' instruction files, and the memory that they write for themselves. They are read in place."""
