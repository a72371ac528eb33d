"""What SPSS, Stata and SAS each allow as a name, and how each counts dates and times."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Temporal(StrEnum):
    DATE = "date"
    MOMENT = "moment"
    TIME = "time"


@dataclass(frozen=True)
class Package:
    name: str
    epoch: int
    """Its day 0, in days since 1970."""
    formats: dict[Temporal, str]
    """A pattern for the display formats of each, without their widths. The first that fits counts."""
    per_day: dict[Temporal, int]
    """How many of its units make a day."""
    illegal: str = r"\W"
    reserved: str = ""
    longest_name: int = 32

    def temporal(self, display: str) -> Temporal | None:
        fitting = (kind for kind, pattern in self.formats.items() if re.fullmatch(pattern, display))
        return next(fitting, None)

    def names(self, wanted: Sequence[str]) -> list[str]:
        """A legal name for each, all different in any letter case."""
        spellings = [self.spellings(name) for name in wanted]
        counts = Counter(plain.casefold() for plain, _ in spellings)
        # Of several that would be spelled alike, the first that is legal as it is keeps its name.
        keepers = {
            x.casefold(): x
            for x, (plain, _) in reversed(list(zip(wanted, spellings, strict=True)))
            if x == plain
        }
        return [
            plain if counts[plain.casefold()] == 1 or keepers.get(plain.casefold()) == name else marked
            for name, (plain, marked) in zip(wanted, spellings, strict=True)
        ]

    def spellings(self, name: str) -> tuple[str, str]:
        """The nearest legal name, and that with a checksum, by which it differs from any other."""
        plain = re.sub(self.illegal, "_", name)
        if not re.match(r"[^\W\d]" if self is STATA else r"[^\W\d_]", plain):
            plain = f"v{plain}"
        plain += "_" * bool(re.fullmatch(self.reserved, plain))
        marked = f"{cut(plain, self.longest_name - 7)}_{zlib.crc32(name.encode()) >> 8:06x}"
        return (plain if len(plain.encode()) <= self.longest_name else marked), marked


def cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


_WIDTH = r"[0-9]*\.?[0-9]*"
SPSS = Package(
    "SPSS",
    -141_428,
    {
        Temporal.DATE: rf"([AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}",
        Temporal.MOMENT: rf"(DATETIME|YMDHMS){_WIDTH}",
        Temporal.TIME: rf"[DM]?TIME{_WIDTH}",
    },
    dict.fromkeys(Temporal, 86_400),
    r"[^\w.$@#]|\.$",
    r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    64,
)
STATA = Package(
    "Stata",
    -3653,
    {
        Temporal.DATE: r"%-?t?d.*",
        Temporal.TIME: r"%-?t[cC]([Hh][Hh]|MM|mm|SS|ss|\.s+|[aA]\.?[mM]\.?|[:._ ])+",
        Temporal.MOMENT: r"%-?t[cC].*",
    },
    {Temporal.DATE: 1, Temporal.MOMENT: 86_400_000, Temporal.TIME: 86_400_000},
    reserved=r"_(all|b|coef|cons|n|N|pi|pred|rc|skip)|byte|double|float|if|int?|long|str(L|[0-9]+)|using|with",
)
SAS = Package(
    "SAS",
    -3653,
    {
        Temporal.MOMENT: rf"(DATETIME|DATEAMPM|MDYAMPM|DT\w+|(IS|E|B)8601D[TNZX]|NLDATM\w*|EURDFDT){_WIDTH}",
        Temporal.TIME: rf"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(IS|E|B)8601[TL][MZX]|NLTIM\w*){_WIDTH}",
        Temporal.DATE: r"(DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|JULDAY|JULIAN"
        r"|MONNAME|MONTH|MONYY|QTRR?|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|YEAR|YYMON|(IS|E|B)8601DA"
        rf"|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)){_WIDTH}",
    },
    {Temporal.DATE: 1, Temporal.MOMENT: 86_400, Temporal.TIME: 86_400},
)


def months_per_period(display: str) -> int:
    """Stata also counts months, quarters and half years from 1960. For any other format, it is 0."""
    found = re.match("%-?t([mqh])", display)
    return {"m": 1, "q": 3, "h": 6}[found[1]] if found else 0
