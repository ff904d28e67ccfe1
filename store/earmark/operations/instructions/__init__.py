"""The agents' instruction files: who loads each, what is certainly wrong with it, and adding a record to one."""
