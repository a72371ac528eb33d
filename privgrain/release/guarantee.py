"""What a differentially private release promises, and what that rests on."""

from dataclasses import dataclass

from privgrain.errors import InputError, listing
from privgrain.synthesize.config import Config
from privgrain.synthesize.dp.synthesizer import NAME, declared_domain, is_declared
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

    @classmethod
    def of(cls, table: Table, config: Config, rows_declared: bool) -> "Guarantee":
        domains, stated = {c.name: declared_domain(table, c) for c in table}, table.facts.domains
        return cls(
            config.settings["epsilon"],
            config.settings["delta"],
            tuple(name for name, domain in domains.items() if is_declared(domain)),
            tuple(name for name, domain in domains.items() if not is_declared(domain)),
            tuple(name for name, d in domains.items() if d.kind is Kind.NUMBER and d.decimals is None),
            tuple(c.name for c in table if c.name not in stated or stated[c.name].kind is not c.kind),
            sum(not rule.found for rule in table.facts.rules or ()),
            rows_declared,
        )

    @property
    def statements(self) -> list[str]:
        def named(names: tuple[str, ...]) -> str:
            return listing(names, 1000) or "none"

        inferred = (
            f" The kinds of {named(self.inferred_kinds)} were inferred from the cells, without noise. "
            "Declare them in a --schema file if one person could tip them."
        )
        return [
            f"The file is differentially private with ε = {self.epsilon:g} and δ = {self.delta:g}, for one "
            "person's row added or removed, given what is taken as public.",
            "Taken as public: the schema file, the columns' names and kinds, which columns are identifiers "
            "or free text, how the file spells numbers, dates, codes and gaps, and that the table was "
            "accepted." + inferred * bool(self.inferred_kinds),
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


def chosen_config(text: str | None, epsilon: float | None) -> Config | None:
    """What --config and --epsilon ask for together. An ε leaves nothing to search."""
    if epsilon is None:
        return None if text is None else Config.parse(text)
    config = Config.parse(text or NAME)
    if config.name != NAME:
        raise InputError(f"--epsilon asks for differential privacy, which only {NAME} gives. Drop --config.")
    if "epsilon" in (text or "").lower() and config.settings["epsilon"] != epsilon:
        raise InputError("--epsilon and --config give different values of ε. Give it once.")
    return Config.of(NAME, config.settings | {"epsilon": epsilon})


def is_private(config: Config | None) -> bool:
    return config is not None and config.name == NAME
