"""Attacks on a release, checks of its file, and the verdict."""
