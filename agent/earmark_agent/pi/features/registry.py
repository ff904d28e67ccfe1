"""Every feature, in the order in which they hear of an event."""

# Modules of this package, each with a subclass of Feature named FEATURE.
MODULES: tuple[str, ...] = ("recall", "workspace.feature", "context.feature", "notes.feature")
