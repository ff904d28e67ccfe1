"""Checking the stores, and repairing them without dropping anything."""
