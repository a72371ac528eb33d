"""The attacker knows a person's known columns and wants to tell whether they are in the original.

Some scores ask how near a released row is, and others whether the release's statistics lean towards the
person, since each kind of leak has its own. Each is judged over everyone, over the most unusual tenth, over
each class of the target, and at its very top, because an average hides a leak of a few people.
"""

import numpy as np

from privgrain.audit.attacks.base import Attack, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.likelihood import density_ratio, one_way_ratio, two_way_ratio
from privgrain.audit.attacks.models import boosted
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import NEAR_CERTAIN_ODDS, Estimate, best_advantage, excess_at_top, worst
from privgrain.audit.checks.repeated_values import shown_values
from privgrain.table.sets import Flags, Floats

FEWEST_PICKED_OUT = 4
"""In each release. Fewer can be duplicated records."""


def score(context: AttackContext) -> AttackScores:
    by_row = _by_statistics(context)
    by_person = {name: np.add.reduceat(scores, context.people.starts) for name, scores in by_row.items()}
    return AttackScores({**_by_rows(context), **by_person, **context.more_scores}, _column_shares(context))


def judge(plain: Tally) -> Finding:
    tally, limit = plain.with_calibrated(), plain.max_risk
    estimates, members, releases = tally.estimates(best_advantage), tally.members, len(tally.members)
    odds = members.sum() / (~members).sum()
    # So many scores show even the small lead that any useful release gives its members at the very top.
    allowed = 1 if releases == 1 else NEAR_CERTAIN_ODDS / 2
    picked = min(
        (excess_at_top(s[members], s[~members], odds, None, allowed) for s in tally.by_test.values()),
        key=lambda excess: (excess.p_value, -excess.count),
    )
    count, by_chance, alarms = round(picked.count / releases), picked.by_chance / releases, []
    if picked.beyond_chance and count >= FEWEST_PICKED_OUT:
        alarms.append(
            f"{count:,} people are picked out as members with near certainty; chance would give about "
            f"{by_chance:,.0f}."
        )
    unusual = _among(tally, tally.subgroups.unusual)
    classes = [(int(held.sum()), found) for held in tally.subgroups.classes if (found := _among(tally, held))]
    size, in_class = max(
        classes, key=lambda c: (_is_exposed(c[1], limit), c[1].low, -c[0]), default=(None, None)
    )
    for who, found in (
        ("most unusual tenth of the people", unusual),
        (f"{size or 0:,} people of one class of the target", in_class),
    ):
        if found is not None and _is_exposed(found, limit):
            alarms.append(
                f"The {who} are exposed: the advantage among them is {found.risk:.2f} ({found.low:.2f} to "
                f"{found.high:.2f})."
            )
    figures = {"picked_out": count, "picked_out_by_chance": by_chance, "class_people": size} | {
        f"{group}_{bound}": getattr(found, bound, None)
        for group, found in (("unusual", unusual), ("class", in_class))
        for bound in ("risk", "low", "high")
    }
    risks = {name: estimate.risk for name, estimate in estimates.items()}
    best = max(risks, key=risks.__getitem__)
    return Finding(worst(list(estimates.values())), best, tally.by_column, figures, tuple(alarms), risks)


def _among(tally: Tally, subgroup: Flags) -> Estimate | None:
    estimates = tally.estimates(best_advantage, subgroup)
    return worst(list(estimates.values())) if estimates else None


def _is_exposed(subgroup: Estimate, limit: float) -> bool:
    """Whether a subgroup fails. Few people give wide bounds, so a smaller lower bound is enough here."""
    return subgroup.low > limit / 2 and subgroup.risk > limit


def _by_rows(context: AttackContext) -> dict[str, Floats]:
    scores = {
        "a row that the person fits": context.readings[0].fit,
        "values that few hold": _rare_values(context),
    }
    for nearest_rows, how in zip(
        context.readings, ("", ", after undoing shifts and new labels"), strict=False
    ):
        scores[f"a row nearer than any neighbour{how}"] = (
            nearest_rows.best - context.neighbours.nearest_rows.best
        )
        scores[f"a row that points at one person{how}"] = nearest_rows.lead
    return scores


def _by_statistics(context: AttackContext) -> dict[str, Floats]:
    known = [context.features[aligned.name] for aligned in context.known]
    scores = {
        "the density ratio": density_ratio(context.design),
        "the counts of each column": one_way_ratio(known),
        "the counts of pairs of columns": two_way_ratio(known),
    }
    for outcome in context.outcomes:
        reference = boosted(context.design, outcome, on_real=True)
        scores[f'the loss of a model of "{outcome.name}"'] = (
            reference.losses - context.prediction(outcome.name).losses
        )
        if outcome.has_classes:
            within = f'within the classes of "{outcome.name}"'
            scores[f"the density ratio {within}"] = density_ratio(context.design, outcome)
            scores[f"the counts of each column {within}"] = one_way_ratio(known, outcome)
    return scores


def _rare_values(context: AttackContext) -> Floats:
    """Score people by whether the release shows values that they alone hold."""
    score = np.zeros(len(context.people.persons))
    for aligned in context.known:
        shown = shown_values(aligned, context.release[aligned.name])[aligned.people]
        holders = aligned.counts[aligned.people]
        for count in (1, 2):
            if (rare := (holders == count) & (aligned.people < aligned.unknown)).any():
                score[rare] += (shown[rare] - shown[rare].mean()) / count
    return np.add.reduceat(score, context.people.starts)


def _column_shares(context: AttackContext) -> dict[str, float]:
    """Each column's share of the evidence that members have over the control, at their nearest rows."""
    members = context.people.members
    gains = max(
        (r.by_column[members].mean(axis=0) - r.by_column[~members].mean(axis=0) for r in context.readings),
        key=np.sum,
    ).clip(min=0)
    return {p.name: float(gain / (gains.sum() or 1)) for p, gain in zip(context.known, gains, strict=True)}


ATTACK = Attack.pooling(
    "Telling who is in it",
    "Can someone who knows a person tell from the release that their data was used?",
    score,
    judge,
)
