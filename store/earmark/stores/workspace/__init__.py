"""A project's database: facts, lessons, plans, progress, handoffs, links, events and the trash."""
