"""Stars that are a rating, and hide nothing."""

from privgrain.io.cells.survey import Survey
from privgrain.io.sources.raw import matching
from privgrain.table.labels import split_members

STARS = "stars"
"""The unit of a column in which a star is a value. It is still known once every cell is withheld."""
WITHHELD_RATING = "*" * 12
"""A withheld cell among ratings, where one star would be a value."""

_MOST_STARS, _MOST_STARS_IF_NAMED = 5, 10
_MOST_WORDS = 2


def star_ratings(survey: Survey) -> list[str]:
    """The labels such as `***`, if the column counts in stars. A tool that hides values writes one length."""
    if survey.is_plain.any():
        return []
    stars = survey.labels.filter(matching(survey.labels, r"^\*+$")).to_pylist()
    stars = [label for label in stars if label != WITHHELD_RATING]
    named = survey.heading.rating
    if len(stars) < (2 if named else 3) or max(map(len, stars)) > (
        _MOST_STARS_IF_NAMED if named else _MOST_STARS
    ):
        return []
    # Beside ratings there may be sets of them, and a word or two such as `unrated`.
    rest = [x for x in survey.others if any(member.strip("*") for member in split_members(x) or [x])]
    return stars if len(rest) <= _MOST_WORDS and not any("*" in label for label in rest) else []
