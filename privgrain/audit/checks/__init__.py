"""Checks of the file itself, which need no attack, and the verdict."""
