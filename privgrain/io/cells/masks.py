"""Codes with characters starred out."""

import re

_MASK = re.compile(r"[\w .*/-]{2,40}")


def is_mask(label: str) -> bool:
    """`476**` and `E1*` are masks. `A*` is a grade, and `2*3` a product."""
    if "*" not in label or not _MASK.fullmatch(label) or not any(c.isalnum() for c in label):
        return False
    return "**" in label or ("*" in (label[0], label[-1]) and any(c.isdigit() for c in label))
