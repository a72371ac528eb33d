"""Rules in a table of visits. A repair may not change a constant in one row, nor the order of the rows."""

from collections.abc import Collection, Sequence

import numpy as np

from privgrain.synthesize.rules.finding import find_rules
from privgrain.synthesize.rules.flags import is_flag
from privgrain.synthesize.rules.obeying import breaking, obeying
from privgrain.synthesize.sequences.counters import find_counters
from privgrain.synthesize.sequences.evidence import Bars, VisitRule
from privgrain.synthesize.sequences.panels import find_key
from privgrain.synthesize.sequences.succession import find_successions
from privgrain.synthesize.transform.visits import constant_columns
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import Flags
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories


def rules_of_visits(table: Table, random: np.random.Generator) -> tuple[Rule, ...]:
    """A rule's evidence is one row of each person, since their rows agree anyway. No other may break it.

    Groups of flags come from all rows. In a sample, a rare flag seems to belong to any group.
    """
    visits = Trajectories(table.persons)
    sampled = find_rules(table.take(visits.starts + random.integers(visits.lengths)))
    flags = table.select(column.name for column in table if is_flag(column))
    constants = [column.name for column in flags if visits.is_constant(column)]
    groups = (rule for part in (flags.select(constants), flags.drop(constants)) for rule in find_rules(part))
    return (
        *(
            r
            for r in sampled
            if r.kind is not RuleKind.ONE_OF and not breaking(table, [r], table, table).any()
        ),
        *(rule for rule in groups if rule.kind is RuleKind.ONE_OF),
    )


def find_visit_rules(table: Table, bars: Bars) -> list[VisitRule]:
    """All that holds among each person's rows. `table` is in sequence."""
    key = find_key(table, bars)
    return [*([key] if key else []), *find_counters(table, bars), *find_successions(table, bars)]


def obeying_as_people(
    made: Table,
    rules: Sequence[Rule],
    examples: Table,
    allowed: Table,
    fixed: Collection[str],
    target: str | None,
    random: np.random.Generator,
) -> tuple[Table, Flags]:
    """The table repaired, and its rows that still break a rule.

    The `fixed` columns are repaired only by rules among constants, and then in all of a person's rows.
    """
    visits, constants = Trajectories(made.persons), set(constant_columns(examples))
    personal = [rule for rule in rules if constants.issuperset(rule.columns)]
    people = obeying(made.take(visits.starts), personal, examples, allowed, target, random)[0]
    made = made.replaced(*(people[name].take(visits.persons) for name in constants))
    free = [rule for rule in rules if not set(fixed).issuperset(rule.columns)]
    mended = obeying(made, free, examples, allowed, target, random)[0].replaced(
        *(made[name] for name in fixed)
    )
    return mended, breaking(mended, rules, examples, allowed)
