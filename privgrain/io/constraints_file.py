"""Rules and public domains, as the schema file spells them."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from privgrain.errors import InputError, listing
from privgrain.io.expressions.syntax import names_in, parse
from privgrain.io.expressions.values import RULE_FUNCTIONS
from privgrain.io.sources.raw import clean
from privgrain.table.constraints import Constraints, Domain, Rule, RuleKind
from privgrain.table.style import Kind

DOMAIN_SETTINGS = ("bounds", "decimals", "categories", "step")
MOST_DECIMALS = 12
LARGEST_BOUND = 1e18
_TEXTS = {RuleKind.DERIVED: ("column", "formula"), RuleKind.WHEN: ("column", "formula", "condition")}
_LISTS = {RuleKind.SUM: "the total and then its parts", RuleKind.ONE_OF: "two or more different columns"}

GUIDE = """\
# For `protect --epsilon`, add what is public knowledge. Do not copy it from the table:
#   bounds       [0, 120], or for dates [2020-01-01, 2024-12-31]
#   decimals     0 for whole numbers
#   categories   every label that could occur, such as ["f", "m"]
#   step         500 for values on a grid; for dates, days or "month"
#
# Every release obeys the rules. Correct, add or delete them; for none at all, keep `rules = []`.
#   before        columns = [A, B]: A is not after B. With strict = true, they are never equal.
#   fixes         columns = [A, B]: each value of A has one value of B.
#   sum           columns = [TOTAL, A, B, ...]
#   present_with  columns = [A, B]: A is present only when B is.
#   one_of        columns = [A, B, ...]: at most one is 1, or "yes". With strict = true, exactly one.
#   derived       column = "bmi", formula = "weight / height^2"
#   when          condition = "smoker == 'no'", column = "cigarettes", formula = "0" (or "NA", or "'none'")
# `protect --epsilon` uses a rule only once you delete its `found = true`, which declares it public.
"""


def rule_settings(rule: Rule) -> dict[str, Any]:
    flags = {name: True for name in ("strict", "found") if getattr(rule, name)}
    if rule.formula is None:
        return {"kind": rule.kind.value, "columns": list(rule.columns), **flags}
    condition = {"condition": rule.condition} if rule.condition else {}
    return {"kind": rule.kind.value, **condition, "column": rule.columns[0], "formula": rule.formula, **flags}


def domain_settings(domain: Domain) -> dict[str, Any]:
    bounds: Sequence[Any] | None = domain.bounds
    if bounds and domain.kind is Kind.DATE:
        bounds = [datetime.date(1970, 1, 1) + datetime.timedelta(days) for days in bounds]
    given = zip(DOMAIN_SETTINGS, (bounds, domain.decimals, domain.categories, domain.step), strict=True)
    return {key: value for key, value in given if value is not None}


def read_facts(document: Mapping[str, Any], path: object) -> Constraints:
    """The columns' kinds must have been checked."""
    domains = {
        clean(name): _domain(settings, f'{path}, column "{name}"')
        for name, settings in document.get("columns", {}).items()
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
        rules.append(replace(rule, columns=tuple(columns)))
    return Constraints(None if facts.rules is None else tuple(rules), facts.domains)


def _rule(settings: dict[str, Any], domains: Mapping[str, Domain], place: str) -> Rule:
    if settings.get("kind") not in list(RuleKind):
        raise InputError(f"{place}: set kind to one of {listing(RuleKind)}.")
    kind, columns = RuleKind(settings["kind"]), settings.get("columns")
    known = ("kind", *_TEXTS.get(kind, ("columns", "strict")))
    if unknown := settings.keys() - {*known, "found"}:
        raise InputError(f"{place}: {listing(sorted(unknown))} is no setting. Use {listing(known)}.")
    flags = settings.get("strict", False), settings.get("found", False)
    if not all(isinstance(flag, bool) for flag in flags):
        raise InputError(f"{place}: set strict and found to true or false.")
    if kind in _TEXTS:
        return _formula_rule(kind, settings, place)
    if (
        not isinstance(columns, list)
        or not all(isinstance(name, str) for name in columns)
        or not 2 <= len(set(columns)) == len(columns)
        or (len(columns) > 2 and kind not in _LISTS)
    ):
        wanted = _LISTS.get(kind, "two different columns")
        raise InputError(f'{place}: set columns to {wanted}, as in columns = ["a", "b"].')
    names = tuple(map(clean, columns))
    if kind in (RuleKind.BEFORE, RuleKind.SUM) and (
        unordered := [name for name in names if name in domains and not domains[name].kind.ordered]
    ):
        raise InputError(f"{place}: {kind} needs numbers or dates. Change the kind of {listing(unordered)}.")
    return Rule(kind, names, *flags)


def _formula_rule(kind: RuleKind, settings: dict[str, Any], place: str) -> Rule:
    if lacking := [key for key in _TEXTS[kind] if not isinstance(settings.get(key), str)]:
        raise InputError(f"{place}: give {listing(lacking)} as text, in quotes.")
    column, formula, condition = clean(settings["column"]), settings["formula"], settings.get("condition")
    read = [
        name
        for key in _TEXTS[kind][1:]
        for name in names_in(parse(settings[key], RULE_FUNCTIONS, f"{place}'s {key}"))
    ]
    if column in read:
        raise InputError(f'{place}: "{column}" is defined by itself. Use only other columns.')
    names = tuple(dict.fromkeys([column, *read]))
    return Rule(kind, names, found=settings.get("found", False), formula=formula, condition=condition)


def _domain(settings: dict[str, Any], place: str) -> Domain:
    kind = Kind(settings["kind"])
    bounds, decimals, categories, step = (settings.get(key) for key in DOMAIN_SETTINGS)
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
    is_size = type(step) in (int, float) and 0 < step <= LARGEST_BOUND  # type: ignore[operator]
    if step is not None and not ((kind.ordered and is_size) or (kind is Kind.DATE and step == "month")):
        raise InputError(f'{place}: step is a number over 0, for numbers or dates, or "month" for dates.')
    return Domain(kind, bounds, decimals, categories, step)


def _bound(end: object, kind: Kind) -> float:
    if kind is Kind.DATE and isinstance(end, datetime.date):
        return float(end.toordinal() - datetime.date(1970, 1, 1).toordinal())
    if kind is Kind.NUMBER and isinstance(end, int | float) and abs(end) <= LARGEST_BOUND:
        return float(end)
    return float("nan")
