"""The former names of what is in `earmark_agent.connect`."""
