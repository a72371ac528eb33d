"""What a column's name suggests about its content."""

import re
from dataclasses import dataclass


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COUNTS = _words("count counts cnt num number n times children kids siblings dependents visits calls")
_MEASURES = _COUNTS | _words(
    "age agep alter edad year years yr yrs month months day days week weeks hour hours minutes seconds time "
    "timestamp duration total sum amount price cost salary income wage "
    "balance fee size length height weight bmi rate ratio percent pct score rating quantity qty distance "
    "temperature child people persons rooms bedrooms "
    "tenure population revenue value"
)
_CODES = _words("zip zipcode postcode postal postalcode plz fips icd naics sic isco puma code codes")
_KEYS = _words("id ids uid uuid guid key identifier")
_SERIALS = _words("no nr num number index idx row rownames rowid seq seqno seqn serial")
_PEOPLE = _words(
    "patient customer client employee user person member student subject respondent participant contact "
    "owner doctor physician passenger applicant account record case holder author manager mother father "
    "spouse"
)
_NAME_PARTS = _words("first last given family full middle maiden nick sur fore display legal")
_NAMES = _words(
    "surname forename firstname lastname fullname username nickname fname lname vorname nachname nom prenom "
    "prénom nombre apellido apellidos nome cognome naam"
)
_CONTACTS = _words(
    "email mail phone telephone tel telefon mobile cell cellphone fax ssn sin nino passport iban mrn address "
    "street adresse phonenumber"
)
_PLACES = _words(
    "hospital clinic infirmary ward unit site centre center facility practice school college university "
    "campus city town village county district parish borough region state province country island station "
    "airport branch store company brand"
)
_POSITIONS = _words(
    "location loc geolocation geo gps coordinates coordinate coords coord latlon latlng latlong"
)
_RATINGS = _words("rating ratings rated star stars review grade score")
_PROSE = _words("note notes comment comments remark remarks description text feedback review message summary")
_DATES = _words("date dob datum birthdate birthday fecha when born")
_BIRTHS = _words("birth born dob birthdate birthday bday dateofbirth geburtsdatum naissance nacimiento")
_DEADLINES = _words("due expiry expires expiration maturity matures deadline until")
_TIMES = _words("time timestamp duration elapsed arrival departure start end wait clock")
_PAIRS = _words("score scores result ratio odds titer titre dilution scale verse")


@dataclass(frozen=True)
class Heading:
    words: tuple[str, ...]

    @classmethod
    def of(cls, name: str) -> "Heading":
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
        return cls(tuple(re.findall(r"[^\W\d_]+", spaced.casefold())))

    @property
    def measure(self) -> bool:
        return self._has(_MEASURES)

    @property
    def count(self) -> bool:
        return self._has(_COUNTS)

    @property
    def code(self) -> bool:
        return self._has(_CODES) and not self._has(_MEASURES | {"and", "of", "lines"})

    @property
    def ends_in_code(self) -> bool:
        """`icd_code` holds codes whatever they look like, and `code_coverage` need not."""
        return self.code and self.words[-1] in _CODES

    @property
    def key(self) -> bool:
        glued = any(word.removesuffix("id") in _PEOPLE for word in self.words if word.endswith("id"))
        return glued or not _KEYS.isdisjoint(self.words[:1] + self.words[-1:])

    @property
    def personal_key(self) -> bool:
        return self.key and (len(self.words) == 1 or self._has(_PEOPLE))

    @property
    def serial(self) -> bool:
        return bool(self.words) and self.words[-1] in _SERIALS

    @property
    def nameless(self) -> bool:
        return self.words in (("column",), ("unnamed",), ("level",))

    @property
    def anonymous_feature(self) -> bool:
        """A name that an array's column gets, such as `0` or `x1`."""
        return self.words in ((), ("x",), ("feature",), ("f",), ("v",))

    @property
    def personal_name(self) -> bool:
        if self.words in (("name",), ("names",)) or self._has(_NAMES):
            return True
        return "name" in self.words and self._has(_NAME_PARTS | _PEOPLE)

    @property
    def person(self) -> bool:
        return len(self.words) == 1 and self._has(_PEOPLE)

    @property
    def contact(self) -> bool:
        return self._has(_CONTACTS) or {"social", "security"} <= set(self.words)

    @property
    def place(self) -> bool:
        """A place or an institution: `hospital` and `school_name`, but not `ward_sister`."""
        return not _PLACES.isdisjoint([word for word in self.words if word != "name"][-1:])

    @property
    def position(self) -> bool:
        """Both coordinates of a point. `latitude` is one number."""
        halves = [self._has(_words(half)) for half in ("lat latitude x", "lon lng long longitude y")]
        return all(halves) or (self._has(_POSITIONS) and not any(halves))

    @property
    def rating(self) -> bool:
        return self._has(_RATINGS)

    @property
    def prose(self) -> bool:
        return self._has(_PROSE)

    @property
    def date(self) -> bool:
        return self._has(_DATES)

    @property
    def birth(self) -> bool:
        return self._has(_BIRTHS)

    @property
    def deadline(self) -> bool:
        return self._has(_DEADLINES)

    @property
    def time(self) -> bool:
        """Not `half_time`, which is a score."""
        return self._has(_TIMES) and not self._has(_PAIRS | {"half", "full"})

    @property
    def pair(self) -> bool:
        """A name for two numbers around a colon."""
        return self._has(_PAIRS)

    def _has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)
