"""The index, the query syntax and both rankings."""
