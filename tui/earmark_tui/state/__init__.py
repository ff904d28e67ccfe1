"""What the picker shows and has selected. Nothing here draws or knows a terminal."""
