"""Asking a language model about rows, and running a small one locally."""
