"""Stored text as styled rows: Markdown, code colours and scrolling, worked out only for what is in view."""
