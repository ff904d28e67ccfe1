"""Cleaning, secrets and languages."""
