"""Words and menus as data, for the doors to show."""
