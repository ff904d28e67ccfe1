"""Invented data for `earmark --demo` and for the pictures in the docs."""
