"""The one table of keys, which feeds the bindings, the footer, the help and the docs."""
