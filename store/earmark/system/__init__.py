"""Paths, project identity, settings, locks and safe ways to read and replace files."""
