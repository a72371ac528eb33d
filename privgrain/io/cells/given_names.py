"""Common given names and titles. A column in which many cells hold one is a column of people's names."""

from collections.abc import Sequence

_LISTED = """
adam ahmed alan alex alexander ali alice amanda amy ana andrea andrew ann anna anne anthony antonio ashley
barbara ben betty bob brian carlos carol charles chris christopher claire daniel dave david donald edward
elena elizabeth emily emma eric eva eve fatima frank george grace hannah hans helen henry ivan jack james
jan jane jason jean jennifer jessica joe john jose josé joseph joshua juan julia karen kate kevin laura
linda lisa lucas luis marco margaret maria maría marie mark martin mary matthew max melissa michael michelle
mike mohamed mohammed muhammad nancy nina olga olivia omar patricia paul pedro peter pierre priya rachel raj
rebecca richard robert ryan sam sandra sara sarah sofia sophie stephen steven susan thomas tim tom wei
william dr mr mrs ms miss
"""

GIVEN_NAMES = frozenset(_LISTED.split())
_BESIDE_NUMBERS = GIVEN_NAMES - {"jan", "max", "ms"}

# Most of these are surnames too, so they count only in front.
_PATRONS = "saint st sankt san santa sainte são king queen prince princess royal fort port lake mount"
_INSTITUTIONS = (
    "hospital clinic infirmary memorial school college university academy institute county airport"
)


def holds_given_name(label: str, words: Sequence[str]) -> bool:
    """`words` are the label's, in lower case. In `3 Jan`, `max 5` and `20 ms` there is nobody."""
    return not (_BESIDE_NUMBERS if any(map(str.isdigit, label)) else GIVEN_NAMES).isdisjoint(words)


def is_named_after_somebody(words: Sequence[str]) -> bool:
    """Whether a label's words, in lower case, name a place such as Saint Mary or Henry Ford Hospital."""
    return len(words) > 1 and (words[0] in _PATRONS.split() or words[-1] in _INSTITUTIONS.split())
