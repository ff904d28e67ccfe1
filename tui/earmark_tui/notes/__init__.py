"""Only for `earmark notes menu`, until it imports `earmark_tui.picker`."""
