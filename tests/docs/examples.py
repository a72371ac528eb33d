import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, *languages):
    """Each fenced block's language and text, in order."""
    found = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]
