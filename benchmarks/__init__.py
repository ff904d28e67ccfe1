"""Each module here is one benchmark: its `measure(bench)` yields rows, under its docstring's first line."""
