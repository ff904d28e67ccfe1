"""What every full-screen program of ours stands on: the terminal, keys, text fields, cells and colours."""
