"""Only for `earmark notes forget`, until it calls `present.actions`."""
