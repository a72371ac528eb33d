"""Where a table is: a file or a PostgreSQL URL, either with `#NAME` for one table of a database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from privgrain.errors import InputError

_ADDRESS = re.compile(r"(?i)[a-z][\w+.:-]+:/|.*\b(password|pwd)\s*=")
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::[0-9]+)?"
# It is strict, so that no part of a password can be taken for a host, a database or a table, and be shown.
_POSTGRESQL = re.compile(
    r"(?i:postgres(?:ql)?(?:\+\w+)?)://"
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/(?P<database>[^?#@]*))?)"
    r"(?P<query>\?(?:\w+=[^&#]*(?:&|(?=#|\Z)))*)?"
    r"(?:#(?P<table>[^@]+))?"
)


@dataclass(frozen=True)
class Location:
    name: str
    """What to call the file or the database. It holds no user, password or parameter."""
    table: str | None = None
    file: Path | None = None
    url: str | None = field(default=None, repr=False, compare=False)
    """As libpq takes it."""

    @classmethod
    def of(cls, source: str | os.PathLike[str], table: str | None = None) -> "Location":
        """A table that `source` names itself goes before `table`."""
        text = os.fspath(source)
        if os.path.lexists(text):
            return cls(str(Path(text)), table, Path(text))
        if _ADDRESS.match(text):
            return cls._of_url(text, table)
        for mark in re.finditer("#", text):
            if (file := Path(text[: mark.start()])).is_file():
                return cls(str(file), text[mark.end() :], file)
        return cls(str(Path(text)), table, Path(text))

    @classmethod
    def _of_url(cls, text: str, table: str | None) -> "Location":
        found = _POSTGRESQL.fullmatch(text)
        if not found or re.search(r"(?i)password=[^&]*#", text):
            raise InputError(
                "A table's source is no file, and no URL like postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
                "It is not shown, as it may hold a password. In a password, write / as %2F, ? as %3F, & as "
                "%26 and # as %23; or leave it out, and set PGPASSWORD. In Python, give a URL as a str."
            )
        login = ":".join(part for part in found.group("user", "password") if part is not None)
        login = login and login.replace("@", "%40") + "@"
        url = f"postgresql://{login}{found['place']}{found['query'] or ''}"
        return cls(f"postgresql://{found['place']}", unquote(found["table"] or "") or table, url=url)

    @property
    def stem(self) -> str:
        """The table's name if one is given, and else the file's or the database's."""
        return self.table or Path(Path(self.name).name.removesuffix(".gz")).stem
