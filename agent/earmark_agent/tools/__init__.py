"""The tools that a model calls, the same over the pi bridge, MCP and the command line."""
