"""Reading a Keepwise database, whose schema is not published. Only `importing` uses this."""
