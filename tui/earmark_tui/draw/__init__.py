"""Turns the state into a frame."""
