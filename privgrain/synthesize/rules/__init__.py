"""Rules that every real row obeys, and that every published row must."""
