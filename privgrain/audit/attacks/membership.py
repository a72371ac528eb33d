"""The attacker knows a person's known columns and wants to tell whether they are in the original.

Several scores are tried, since each kind of leak has its own. Each is judged over everyone, over the most
unusual tenth, and at its very top, because an average hides a leak of a few people.
"""

import numpy as np

from privgrain.audit.attacks.base import Attack, Finding
from privgrain.audit.bounds import Estimate, best_advantage, excess_at_top, worst
from privgrain.audit.scene import Scene
from privgrain.audit.values import shown_values
from privgrain.table.sets import Floats

UNUSUAL_SHARE = 0.1


def run(scene: Scene) -> Finding:
    people, scores = scene.people, _scores(scene)
    estimates = {name: best_advantage(s, people.members, len(scores)) for name, s in scores.items()}
    unusual = _among_unusual(scene, list(scores.values()))
    odds = people.member_count / people.control_count
    picked = min(
        (excess_at_top(s[people.members], s[~people.members], odds) for s in scores.values()),
        key=lambda excess: (excess.p_value, -excess.count),
    )
    alarms = []
    if picked.beyond_chance:
        alarms.append(
            f"{picked.count:,} people are picked out as members with near certainty; chance would give "
            f"about {picked.by_chance:,.0f}."
        )
    # A tenth of the people give wide bounds, so this asks less of the lower bound than the verdict does.
    limit = scene.settings.max_risk
    if unusual is not None and unusual.low > limit / 2 and unusual.risk > limit:
        alarms.append(
            f"The most unusual tenth of the people are exposed: the advantage among them is "
            f"{unusual.risk:.2f} ({unusual.low:.2f} to {unusual.high:.2f})."
        )
    figures = {"picked_out": picked.count, "picked_out_by_chance": picked.by_chance} | {
        f"unusual_{bound}": getattr(unusual, bound, None) for bound in ("risk", "low", "high")
    }
    best = max(estimates, key=lambda name: estimates[name].risk)
    return Finding(worst(list(estimates.values())), best, _column_shares(scene), figures, tuple(alarms))


def _scores(scene: Scene) -> dict[str, Floats]:
    scores = {
        "a row that the person fits": scene.readings[0].fit,
        "values that few hold": _rare_values(scene),
    }
    for nearness, how in zip(scene.readings, ("", ", after undoing shifts and new labels"), strict=False):
        scores[f"a row nearer than any neighbour{how}"] = nearness.best - scene.neighbours.nearness.best
        scores[f"a row that points at one person{how}"] = nearness.lead
    return scores


def _rare_values(scene: Scene) -> Floats:
    """A synthesizer that deals real values out to new rows gives away whoever alone holds one."""
    score = np.zeros(len(scene.people.persons))
    for pairing in scene.known:
        shown = shown_values(pairing, scene.release[pairing.name])[pairing.people]
        holders = pairing.counts[pairing.people]
        for count in (1, 2):
            if (rare := (holders == count) & (pairing.people < pairing.unknown)).any():
                score[rare] += (shown[rare] - shown[rare].mean()) / count
    return np.add.reduceat(score, scene.people.starts)


def _among_unusual(scene: Scene, scores: list[Floats]) -> Estimate | None:
    order = np.argsort(-scene.neighbours.isolation, kind="stable")
    unusual = order[: int(len(order) * UNUSUAL_SHARE)]
    members = scene.people.members[unusual]
    if members.all() or not members.any():
        return None
    return worst([best_advantage(score[unusual], members, len(scores)) for score in scores])


def _column_shares(scene: Scene) -> dict[str, float]:
    """Each column's share of the evidence that members have over the control, at their nearest rows."""
    members = scene.people.members
    gains = max(
        (r.by_column[members].mean(axis=0) - r.by_column[~members].mean(axis=0) for r in scene.readings),
        key=np.sum,
    ).clip(min=0)
    return {p.name: float(gain / (gains.sum() or 1)) for p, gain in zip(scene.known, gains, strict=True)}


ATTACK = Attack(
    "Telling who is in it",
    "Can someone who knows a person tell from the release that their data was used?",
    run,
)
