"""What the user can tell the reader. The command line builds its flags from it, so it imports little."""

from dataclasses import dataclass, fields

from privgrain.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves the matter to the file, and the reader says what it cannot settle.

    Parameters
    ----------
    sheet : str, optional
        The sheet of a workbook, by name or number.
    separator, encoding : str, optional
        Of a text file: such as ``";"`` or ``"tab"``, and ``"cp1250"``.
    header : bool, optional
        Whether the first row names the columns.
    skip_rows : int, optional
        Lines to pass over above the table.
    decimal : str, optional
        The decimal mark, ``"."`` or ``","``.
    day_first : bool, optional
        Whether ``01/02/2024`` is in February.
    max_bytes, max_rows, max_columns, max_cell_length, max_categories : int
        A file beyond these limits is refused.
    table : str, optional
        The table or view of a database, such as ``"visits"`` or ``"clinic.visits"``.
    codes : bool
        Read an SPSS, Stata or SAS file's categories as their codes, and not as their value labels.

    Examples
    --------
    >>> dates = pd.DataFrame({"seen": ["01/02/2024", "03/02/2024"]})
    >>> table = privgrain.read_table(dates, options=privgrain.ReadOptions(day_first=True))
    >>> float(table["seen"].values[1] - table["seen"].values[0])
    2.0
    """

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    max_bytes: int = 1_000_000_000
    max_rows: int = 20_000_000
    max_columns: int = 5_000
    max_cell_length: int = 100_000
    max_categories: int = 100_000
    table: str | None = None
    codes: bool = False

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (
            len(self.separator) != 1 or not self.separator.isascii() or self.separator in '"\r\n\0'
        ):
            raise InputError('--separator takes one ASCII character, such as ";", or the word "tab".')
        if self.decimal not in (None, ".", ","):
            raise InputError('--decimal takes "." or ",".')
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError("--skip-rows takes a count of 0 or more.")
        for limit in fields(self):
            if limit.name.startswith("max_") and getattr(self, limit.name) < 1:
                raise InputError(f"{_flag(limit.name)} takes a count of 1 or more.")

    def require_within(self, limit: str, amount: int, place: str, what: str) -> None:
        allowed = getattr(self, limit)
        if amount > allowed:
            raise InputError(
                f"{place} has more than {allowed:,} {what}. Raise the limit with {_flag(limit)}."
            )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
