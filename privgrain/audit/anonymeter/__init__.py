"""A second opinion by Anonymeter, which has no part in a verdict."""
