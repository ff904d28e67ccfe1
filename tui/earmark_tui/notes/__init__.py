"""The screens of the notes menu."""
