"""Project notes inside pi: /punched, session markers, the banner and the footer."""
