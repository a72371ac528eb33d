"""What a differentially private release promises, and what that rests on."""

from dataclasses import dataclass, field

from privgrain.errors import InputError, listing
from privgrain.synthesize.config import SYNTHESIZERS, Config
from privgrain.synthesize.dp.synthesizer import declared_domain
from privgrain.table.style import Kind
from privgrain.table.table import Table


@dataclass(frozen=True)
class Guarantee:
    epsilon: float
    delta: float
    declared: tuple[str, ...]
    """Columns whose bounds or categories are the schema's."""
    paid: tuple[str, ...]
    """Columns whose bounds or categories were found with noise."""
    paid_decimals: tuple[str, ...]
    inferred_kinds: tuple[str, ...]
    rules: int
    rows_declared: bool
    inferred: dict[str, str] = field(default_factory=dict)
    """By column, how it was read where the schema does not say. That was found without noise."""
    read_together: tuple[str, ...] = ()
    """Columns that were read before privacy was asked for, so that a cell may have swayed the others."""

    @classmethod
    def of(cls, table: Table, config: Config, rows_declared: bool) -> "Guarantee":
        domains, stated = {c.name: declared_domain(table, c) for c in table}, table.facts.domains
        return cls(
            config.settings["epsilon"],
            config.settings["delta"],
            tuple(name for name, domain in domains.items() if domain.is_declared),
            tuple(name for name, domain in domains.items() if not domain.is_declared),
            tuple(name for name, d in domains.items() if d.kind is Kind.NUMBER and d.decimals is None),
            tuple(c.name for c in table if c.name not in stated or stated[c.name].kind is not c.kind),
            sum(not rule.found for rule in table.facts.rules or ()),
            rows_declared,
            {name: how for name in table.names if (how := table.read_alone.get(name))},
            tuple(name for name in table.names if name not in table.read_alone),
        )

    @property
    def statements(self) -> list[str]:
        def named(names: tuple[str, ...]) -> str:
            return listing(names, 1000) or "none"

        conditions = []
        if self.inferred:
            readings = "; ".join(f'"{name}": {how}' for name, how in self.inferred.items())
            conditions.append(
                "The guarantee is conditional on this reading, which was inferred from the cells without "
                f"noise: {readings}. Declare it in a --schema file if one person could tip it."
            )
        if self.read_together:
            conditions.append(
                "The guarantee is for the table as it was read, and not for its file: in "
                f"{named(self.read_together)} one person's cell could have changed how the others' were "
                "read. To rule that out, give `protect` the file itself, or declare bounds or categories in "
                "the schema that it is read with."
            )
        return [
            f"The file is differentially private with ε = {self.epsilon:g} and δ = {self.delta:g}, for one "
            "person's row added or removed, given what is taken as public.",
            "Taken as public: the schema file, the columns' names, the types, codes and labels that its "
            "source declares, which columns are identifiers or free text, the file's separator and where its "
            "table starts, and that the table was accepted.",
            *conditions,
            f"Bounds or categories from the schema: {named(self.declared)}.",
            f"Bounds or categories paid for from the budget: {named(self.paid)}. Values too rare to show "
            "through the noise are not in the release, even if they are classes of the target.",
            f"Precision paid for from the budget: {named(self.paid_decimals)}.",
            f"Rules declared public: {self.rules}. The number of rows is "
            f"{'the one asked for' if self.rows_declared else 'a noisy count'}.",
            "The audit, the scores and the report read the real rows without noise. They are advice for your "
            "eyes, outside the guarantee, and did not decide whether the file is written. Each further "
            "release, or one made again for a better score, spends ε again.",
        ]


def require_read_alone(table: Table) -> None:
    """Refuse a table in which one cell may have changed how a declared column's other cells were read."""
    declared = [
        c.name for c in table if (d := table.facts.domains.get(c.name)) and d.is_declared and d.kind is c.kind
    ]
    if swayed := [name for name in declared if name not in table.read_alone]:
        raise InputError(
            f"{table.source}: in {listing(swayed)} the cells decided how each other were read, which a "
            "private release cannot allow. Set decimal or day_first in the schema, remove any units, totals "
            "and footnotes, save the file as UTF-8 and read it again; or give `protect` the file itself."
        )


def chosen_config(text: str | None, epsilon: float | None) -> Config | None:
    """What --config and --epsilon ask for together. An ε leaves nothing to search."""
    if epsilon is None:
        return None if text is None else Config.parse(text)
    default = next(name for name, synthesizer in SYNTHESIZERS.items() if synthesizer.private)
    config = Config.parse(text or default)
    if not is_private(config):
        raise InputError(
            f"--epsilon asks for differential privacy, which only {default} gives. Drop --config."
        )
    if "epsilon" in (text or "").lower() and config.settings["epsilon"] != epsilon:
        raise InputError("--epsilon and --config give different values of ε. Give it once.")
    return Config.of(config.name, config.settings | {"epsilon": epsilon})


def is_private(config: Config | None) -> bool:
    return config is not None and config.synthesizer.private
