"""What earmark needs of the system: paths, files, locks, SQLite, git and backups."""
