from support.machines import clone, converge, desktop, laptop, remote  # noqa: F401
