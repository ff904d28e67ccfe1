"""Working out what two copies of a project's memory give together. It changes no store."""
