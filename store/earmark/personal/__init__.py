"""The user's own durable state, across projects."""
