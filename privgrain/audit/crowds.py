"""The anonymity figures as an audit gives them: on the columns that the attacker knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from privgrain.audit.anonymity import SetAwareAnonymity, set_aware_anonymity
from privgrain.audit.pairing import Pairing
from privgrain.audit.people import People
from privgrain.audit.scene import Scene
from privgrain.audit.twins import twin_chance
from privgrain.table.table import Table


@dataclass(frozen=True)
class Crowds:
    figures: SetAwareAnonymity | None = None
    sensitive: str | None = None
    """The column that l and t are of: the least diverse of the sensitive ones."""


def crowds(release: Table, people: People, scene: Scene) -> Crowds:
    """Groups are formed on the known columns, less the one that l and t are of."""
    known, settings = [pairing.name for pairing in scene.known], scene.settings
    if not known or (settings.quick and people.control_count):
        return Crowds()
    original = people.table.take(people.member_rows)
    persons = None if settings.person is None else people.persons[people.member_rows]
    chosen = settings.sensitive is not None
    secrets = [p.name for p in scene.secrets if (chosen or p.name not in known) and known != [p.name]]
    if not secrets:
        return Crowds(set_aware_anonymity(release.select(known), original, persons=persons))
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
    return Crowds(found[least], least)


def too_many_alone(found: Crowds, pairings: Sequence[Pairing], people: People, scene: Scene) -> list[str]:
    """What stands in for the singling-out attack when there is no control."""
    if found.figures is None or people.control_count:
        return []
    known = {pairing.name for pairing in scene.known}
    chance = twin_chance([p for p in pairings if p.name in known], people, len(scene.release))
    if found.figures.unique_share - chance <= scene.settings.max_risk:
        return []
    return [f"{found.figures.unique_share:.0%} of the people are the only one whom some released row fits."]
