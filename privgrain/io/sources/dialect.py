"""Which character separates the cells of a text file, by CleverCSV's measure of consistency."""

import re

from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

# On a tie the earlier wins: commas and bars also occur inside cells.
_DIALECTS = [SimpleDialect(separator, "", "") for separator in "\t;,|"]
_SAMPLE_BYTES = 1 << 14
_SAMPLE_LINES = 100
# Quoted text, intervals and sets are one cell each, whatever they hold. The library sees a digit instead.
_ONE_CELL = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*+"|[\[({][^\r\n"\[\]{}()]*[\[\])}]|[~\0]')


class _Detector(ConsistencyDetector):
    def compute_type_score(self, data: str, dialect: SimpleDialect, eps: float = 0.7) -> float:
        """With this floor, rows of equal length count for more than cells of types that the library knows."""
        return super().compute_type_score(data, dialect, eps)


def likely_separators(data: bytes) -> str:
    """Tab, semicolon, comma and bar, with the likeliest first."""
    lines = data[:_SAMPLE_BYTES].splitlines(keepends=True)
    whole = lines[:-1] if len(data) > _SAMPLE_BYTES and len(lines) > 1 else lines
    sample = _ONE_CELL.sub("0", b"".join(whole[:_SAMPLE_LINES]).decode(errors="ignore"))
    scores = _Detector(skip=False).compute_consistency_scores(sample, _DIALECTS)
    return "".join(
        dialect.delimiter or "" for dialect in sorted(_DIALECTS, key=lambda d: -(scores[d].Q or 0))
    )
