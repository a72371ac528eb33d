"""The anonymity figures as an audit gives them: on the columns that the attacker knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.duplicate_rows import duplicate_chance
from privgrain.audit.align.people import People
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.checks.anonymity import SetAwareAnonymity, set_aware_anonymity
from privgrain.table.table import Table


@dataclass(frozen=True)
class EquivalenceClasses:
    figures: SetAwareAnonymity | None = None
    sensitive: str | None = None
    """The column that l and t are of: the least diverse of the sensitive ones."""


def equivalence_classes(release: Table, people: People, context: AttackContext) -> EquivalenceClasses:
    """Measure k, l and t. Classes are formed on the known columns, without the sensitive one."""
    known, settings = [aligned.name for aligned in context.known], context.settings
    if not known or (settings.quick and people.control_count):
        return EquivalenceClasses()
    original = people.table.take(people.member_rows)
    persons = None if settings.person is None else people.persons[people.member_rows]
    chosen = settings.sensitive is not None
    secrets = [p.name for p in context.secrets if (chosen or p.name not in known) and known != [p.name]]
    if not secrets:
        return EquivalenceClasses(set_aware_anonymity(release.select(known), original, persons=persons))
    found = {
        name: set_aware_anonymity(
            release.select(other for other in known if other != name),
            original,
            sensitive=original[name],
            released_sensitive=release[name],
            persons=persons,
        )
        for name in secrets
    }
    least = min(found, key=lambda name: (found[name].l_diversity or inf, -(found[name].t_closeness or 0)))
    return EquivalenceClasses(found[least], least)


def too_many_alone(
    found: EquivalenceClasses, alignments: Sequence[AlignedColumn], people: People, context: AttackContext
) -> list[str]:
    """Fail a release in which too many people are unique. It replaces singling out if there is no control."""
    if found.figures is None or people.control_count:
        return []
    known = {aligned.name for aligned in context.known}
    chance = duplicate_chance([p for p in alignments if p.name in known], people, len(context.release))
    if found.figures.unique_share - chance <= context.settings.max_risk:
        return []
    return [f"{found.figures.unique_share:.0%} of the people are the only one whom some released row fits."]
