"""Rules and public domains, as the schema file spells them."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any

from privgrain.errors import InputError, listing
from privgrain.io.sources.raw import clean
from privgrain.table.constraints import Constraints, Domain, Rule, RuleKind
from privgrain.table.style import Kind

DOMAIN_SETTINGS = ("bounds", "decimals", "categories")
MOST_DECIMALS = 12
LARGEST_BOUND = 1e18

GUIDE = """\
# For `protect --epsilon`, add what is public knowledge. Do not copy it from the table:
#   bounds       [0, 120], or for dates [2020-01-01, 2024-12-31]
#   decimals     0 for whole numbers
#   categories   every label that could occur, such as ["f", "m"]
#
# Every release obeys the rules. Correct, add or delete them; for none at all, keep `rules = []`.
#   before        columns = [A, B]: A is not after B. With strict = true, they are never equal.
#   fixes         columns = [A, B]: each category of A has one value of B.
#   sum           columns = [TOTAL, A, B, ...]
#   present_with  columns = [A, B]: A is present only when B is.
# `protect --epsilon` uses a rule only once you delete its `found = true`, which declares it public.
"""


def rule_settings(rule: Rule) -> dict[str, Any]:
    flags = {name: True for name in ("strict", "found") if getattr(rule, name)}
    return {"kind": rule.kind.value, "columns": list(rule.columns), **flags}


def domain_settings(domain: Domain) -> dict[str, Any]:
    bounds: Sequence[Any] | None = domain.bounds
    if bounds and domain.kind is Kind.DATE:
        bounds = [datetime.date(1970, 1, 1) + datetime.timedelta(days) for days in bounds]
    given = zip(DOMAIN_SETTINGS, (bounds, domain.decimals, domain.categories), strict=True)
    return {key: value for key, value in given if value is not None}


def read_facts(document: Mapping[str, Any], path: object) -> Constraints:
    """The columns' kinds must have been checked."""
    domains = {
        clean(name): _domain(settings, f'{path}, column "{name}"')
        for name, settings in document["columns"].items()
    }
    if (rules := document.get("rules")) is None:
        return Constraints(None, domains)
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        raise InputError(
            f'{path}: write rules as a list, such as [{{kind = "before", columns = ["a", "b"]}}].'
        )
    return Constraints(tuple(_rule(r, domains, f"{path}, rule {n}") for n, r in enumerate(rules, 1)), domains)


def under_names(facts: Constraints, names: Sequence[str], source: str) -> Constraints:
    """With each rule's columns spelled as the table spells them."""
    known = [*facts.domains, *names]
    spellings = {name.casefold(): name for name in known} | {name: name for name in known}
    rules = []
    for rule in facts.rules or ():
        columns = [spellings.get(name) or spellings.get(name.casefold(), name) for name in rule.columns]
        if absent := [name for name in columns if name not in known]:
            raise InputError(f"{source} lacks {listing(absent)}. Correct the schema's rule {rule}.")
        rules.append(Rule(rule.kind, tuple(columns), rule.strict, rule.found))
    return Constraints(None if facts.rules is None else tuple(rules), facts.domains)


def _rule(settings: dict[str, Any], domains: Mapping[str, Domain], place: str) -> Rule:
    if unknown := settings.keys() - {"kind", "columns", "strict", "found"}:
        raise InputError(f"{place}: {listing(sorted(unknown))} is no setting. Use kind, columns and strict.")
    if settings.get("kind") not in list(RuleKind):
        raise InputError(f"{place}: set kind to one of {listing(RuleKind)}.")
    kind, columns = RuleKind(settings["kind"]), settings.get("columns")
    if (
        not isinstance(columns, list)
        or not all(isinstance(name, str) for name in columns)
        or not 2 <= len(set(columns)) == len(columns)
        or (len(columns) > 2 and kind is not RuleKind.SUM)
    ):
        wanted = "the total and then its parts" if kind is RuleKind.SUM else "two different columns"
        raise InputError(f'{place}: set columns to {wanted}, as in columns = ["a", "b"].')
    flags = settings.get("strict", False), settings.get("found", False)
    if not all(isinstance(flag, bool) for flag in flags):
        raise InputError(f"{place}: set strict and found to true or false.")
    names = tuple(map(clean, columns))
    if kind in (RuleKind.BEFORE, RuleKind.SUM) and (
        unordered := [name for name in names if name in domains and not domains[name].kind.ordered]
    ):
        raise InputError(f"{place}: {kind} needs numbers or dates. Change the kind of {listing(unordered)}.")
    return Rule(kind, names, *flags)


def _domain(settings: dict[str, Any], place: str) -> Domain:
    kind = Kind(settings["kind"])
    bounds, decimals, categories = (settings.get(key) for key in DOMAIN_SETTINGS)
    if bounds is not None:
        ends = [_bound(end, kind) for end in bounds] if isinstance(bounds, list) else []
        if len(ends) != 2 or not -LARGEST_BOUND <= ends[0] < ends[1] <= LARGEST_BOUND:
            raise InputError(
                f"{place}: bounds are a number's or a date's lowest and highest value. Write them as "
                "[0, 120] or [2020-01-01, 2024-12-31], without quotes."
            )
        bounds = ends[0], ends[1]
    if decimals is not None and not (
        kind is Kind.NUMBER and type(decimals) is int and 0 <= decimals <= MOST_DECIMALS
    ):
        raise InputError(f"{place}: decimals is for numbers. Give a count from 0 to {MOST_DECIMALS}.")
    if categories is not None:
        if kind is not Kind.CATEGORY or not isinstance(categories, list) or not categories:
            raise InputError(f'{place}: categories is for kind = "category". Write it as ["f", "m"].')
        categories = tuple(dict.fromkeys(clean(str(label)) for label in categories))
    return Domain(kind, bounds, decimals, categories)


def _bound(end: object, kind: Kind) -> float:
    if kind is Kind.DATE and isinstance(end, datetime.date):
        return float(end.toordinal() - datetime.date(1970, 1, 1).toordinal())
    if kind is Kind.NUMBER and isinstance(end, int | float) and abs(end) <= LARGEST_BOUND:
        return float(end)
    return float("nan")
