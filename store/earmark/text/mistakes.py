"""The names of `earmark.mistakes` that some modules import from here."""

from earmark.mistakes import mistake_key as mistake_key
