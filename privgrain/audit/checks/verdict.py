"""From findings to pass, fail or inconclusive. Whatever went wrong or was not measured is never a pass."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from privgrain.audit.attacks.base import Attack, CannotRun, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.bounds import Estimate
from privgrain.audit.checks.repeated_rows import RepeatedRows
from privgrain.audit.checks.repeated_values import RepeatedValues
from privgrain.audit.result import AttackResult, Exposure, Status
from privgrain.audit.settings import Settings

Given = TypeVar("Given")
Found = TypeVar("Found")

FEWEST_RELEASED_ROWS = 50
NO_CONTROL = (
    "There is no control, so the attacks did not run and the release cannot pass. Set one aside with "
    "`privgrain split` before making the release."
)
# Noise and the band together stay under this many standard errors, 19 times in 20, when nothing leaks.
_ERRORS_TO_CLEAR = 3.3
_HEADROOM = 1.5


def obstacle(context: AttackContext) -> str | None:
    """What keeps every attack from running, if anything."""
    if not context.people.control_count:
        return NO_CONTROL
    if not context.known:
        return (
            "The release says nothing in any column that the attacker knows, so there was nothing to attack."
        )
    if len(context.release) < FEWEST_RELEASED_ROWS:
        return (
            f"Only {len(context.release)} released rows say anything that the attacker knows. The attacks "
            f"need at least {FEWEST_RELEASED_ROWS}."
        )
    return None


def judge(name: str, attack: Attack, context: AttackContext) -> AttackResult:
    return judged(name, attempt(name, attack.run, context), context.settings.max_risk, context)


def attempt(name: str, step: Callable[[Given], Found], given: Given) -> Found | AttackResult:
    """What a step of an attack gives, or the result of an attack that could not take it."""
    try:
        return step(given)
    except CannotRun as cause:
        return AttackResult(name, Status.NOT_RUN, reasons=(f"{_label(name)} did not run: {cause}",))
    except (Exception, SystemExit) as error:
        # Only the type is kept, since the text could quote a cell.
        reason = f"{_label(name)} stopped with {type(error).__name__}, so its risk is unknown."
        return AttackResult(name, Status.ERROR, reasons=(reason,))


def judged(
    name: str, finding: Finding | AttackResult, limit: float, context: AttackContext | None = None
) -> AttackResult:
    """An attack's status against the limit. Given its `context`, say how large a control would settle it."""
    if isinstance(finding, AttackResult):
        return finding
    if not isinstance(finding, Finding) or not 0 <= finding.estimate.low <= finding.estimate.high:
        reason = f"{_label(name)} gave no risk with bounds, so its risk is unknown."
        return AttackResult(name, Status.ERROR, reasons=(reason,))
    found, reasons, needed = finding.estimate, list(finding.alarms), None
    figure = f"{_label(name)} risk is {found.risk:.2f} ({found.low:.2f} to {found.high:.2f})"
    if found.low > limit:
        reasons.insert(0, f"{figure}, over the limit of {limit:g}.")
    status = Status.FAIL if reasons else Status.PASS if found.high < limit else Status.INCONCLUSIVE
    if status is Status.INCONCLUSIVE:
        needed = None if context is None else _control_needed(found, context)
        advice = "Protect the release more." if context is None else _advice(needed, context)
        reasons.append(f"{figure}, which does not rule out the limit of {limit:g}. {advice}")
    return AttackResult(
        name,
        status,
        **vars(found),
        worst=finding.worst,
        by_column=finding.by_column,
        figures=finding.figures,
        reasons=tuple(reasons),
        control_rows_needed=needed,
        by_method=finding.by_method,
    )


def repeat_failures(rows: RepeatedRows, values: Sequence[RepeatedValues], limit: float) -> list[str]:
    """Why repeated rows or values fail a release. A short --qi does not excuse them."""
    failures = []
    if rows.is_copy:
        failures.append("The release is a copy of the original's rows.")
    elif rows.excess_low > limit:
        failures.append(
            f"The release repeats {rows.share:.0%} of the original's rows, verbatim or within rounding. That "
            f"is at least {rows.excess_low:.0%} more than chance, over the limit of {limit:g}."
        )
    failures += [
        f'"{found.column}" repeats {found.count:,} values that each belong to one person. Remove the column.'
        for found in values
        if found.leak
    ]
    return failures


def exposure_failures(exposure: Exposure | None, limit: float) -> list[str]:
    if exposure is None or not exposure.exposed:
        return []
    return [
        f"The own risk of {exposure.exposed:,} people is over the limit of {limit:g}, on fresh releases too. "
        f"With the {exposure.left_out:,} already left out, they are too many to protect one by one."
    ]


def lone_class_failures(values: Sequence[RepeatedValues], settings: Settings) -> list[str]:
    """Fail a release that shows a class of one person: its presence proves that they are a member."""
    return [
        f'The release shows a class of "{found.column}" that one person alone is in. Remove its rows, or '
        "merge it with another class."
        for found in values
        if found.column == settings.target and found.kind == "category" and found.column not in settings.allow
    ]


def repeat_doubts(rows: RepeatedRows, limit: float) -> list[str]:
    if rows.excess_high < limit:
        return []
    return [
        f"The release repeats {rows.share:.0%} of the original's rows, verbatim or within rounding. That "
        f"may be {rows.excess_high:.0%} more than chance, and the limit is {limit:g}."
    ]


def decide(
    attacks: Sequence[AttackResult], failures: Sequence[str], doubts: Sequence[str]
) -> tuple[Status, tuple[str, ...]]:
    failed = [reason for attack in attacks if attack.status is Status.FAIL for reason in attack.reasons]
    if failures or failed:
        return Status.FAIL, (*failures, *failed)
    if doubts or not attacks or any(attack.status is not Status.PASS for attack in attacks):
        reasons = [*doubts, *(reason for attack in attacks for reason in attack.reasons)]
        return Status.INCONCLUSIVE, tuple(dict.fromkeys(reasons))
    return Status.PASS, ()


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _control_needed(found: Estimate, context: AttackContext) -> int | None:
    """The control's size at which the bound, narrowing with its square root, would be under the limit."""
    limit, people = context.settings.max_risk, context.people
    assumed = found.risk if found.low > 0 else 0.0
    if assumed >= limit:
        return None
    scaled = people.control_count * _HEADROOM * ((found.high - assumed) / (limit - assumed)) ** 2
    fewest = (_ERRORS_TO_CLEAR / limit) ** 2 * len(people) / people.member_count
    return 50 * math.ceil(max(scaled, fewest) / 50)


def _advice(needed: int | None, context: AttackContext) -> str:
    if needed is None:
        return "More rows are unlikely to help: protect the release more."
    people = context.people
    members = 50 * math.ceil(needed * people.member_count / people.control_count / 50)
    unit = "rows" if context.settings.person is None else "people"
    return (
        f"About {needed:,} control {unit} and {members:,} original ones would settle it; there are "
        f"{people.control_count:,} and {people.member_count:,}."
    )
