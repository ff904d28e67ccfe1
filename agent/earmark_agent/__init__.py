"""What agents talk to: tools, slash commands, the pi bridge, MCP, hooks and installers."""
