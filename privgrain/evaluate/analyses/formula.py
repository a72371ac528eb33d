"""A model formula in R's notation, as an outcome and a list of terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from privgrain.errors import InputError
from privgrain.io.expressions.syntax import COMPARISONS, Call, Constant, Name, Node, names_in, parse, spelled
from privgrain.io.expressions.values import RULE_FUNCTIONS
from privgrain.table.table import Table

AS_CATEGORY = ("C", "factor", "as.factor")
FUNCTIONS = (*AS_CATEGORY, "I", "poly", "Surv", *RULE_FUNCTIONS)
MOST_TERMS = 200
MOST_DEGREE = 4

Term = tuple[Node, ...]
"""The factors of a product. The intercept has none."""


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Node
    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str, table: Table) -> "Formula":
        """The formula, with its columns named as in `table`."""
        place = f'The analysis "{text}"'
        tree = parse(text, FUNCTIONS, place)
        if not (isinstance(tree, Call) and tree.function == "~"):
            raise InputError(f"{place} has no ~. Write it as outcome ~ age + C(region).")
        outcome, model = (_resolved(side, table) for side in tree.arguments)
        rest = [c.name for c in table if c.kind.learnable and c.name not in set(names_in(outcome))]
        terms = _Expander(place, rest).terms(model, [()])
        formula = cls(text.strip(), outcome, tuple(sorted(terms, key=len)))
        if formula.is_survival and not any(terms):
            raise InputError(
                f"{place} has no term, and a survival curve alone is not supported. Name a column, as in "
                f"{spelled(outcome)} ~ arm; the report then draws everybody's curve too."
            )
        if not terms:
            raise InputError(f"{place} has nothing to estimate. Name a column after the ~.")
        return formula

    def same_model(self, other: "Formula") -> bool:
        """Whether `other` has this outcome and these terms, in whatever order."""
        return self.outcome == other.outcome and set(self.terms) == set(other.terms)

    @classmethod
    def parse_all(cls, texts: str | Iterable[str] | None, table: Table) -> tuple["Formula", ...]:
        listed = [texts] if isinstance(texts, str) else texts or ()
        return tuple(cls.parse(text, table) for text in dict.fromkeys(listed))

    @property
    def is_survival(self) -> bool:
        return isinstance(self.outcome, Call) and self.outcome.function == "Surv"

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.outcome, *(factor for term in self.terms for factor in term)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for node in self.nodes for name in names_in(node)))


def _resolved(node: Node, table: Table) -> Node:
    if isinstance(node, Call):
        return replace(node, arguments=tuple(_resolved(argument, table) for argument in node.arguments))
    if not isinstance(node, Name) or node.column == ".":
        return node
    if node.column in ("TRUE", "FALSE") and node.column not in table:
        return Constant(node.column == "TRUE")
    if not (column := table[node.column]).kind.learnable:
        raise InputError(f'{table.source}: "{column.name}" is an identifier or free text. Leave it out.')
    return Name(column.name)


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


@dataclass(frozen=True)
class _Expander:
    place: str
    rest: list[str]
    """The columns that a dot stands for."""

    def terms(self, node: Node, before: list[Term]) -> list[Term]:
        """The terms `before`, with those of `node` added or taken away."""
        if isinstance(node, Call) and node.function in ("+", "-"):
            *first, last = node.arguments
            before = self.terms(first[0], before) if first else before
            if node.function == "+":
                return self.terms(last, before)
            removed = [set(term) for term in self.terms(last, [])]
            return [term for term in before if set(term) not in removed]
        if node == Constant(0.0):
            return [term for term in before if term]
        return self._distinct([*before, *self._own(node)])

    def _distinct(self, terms: list[Term]) -> list[Term]:
        first: dict[frozenset[Node], Term] = {}
        for term in terms:
            first.setdefault(frozenset(term), term)
        if len(first) > MOST_TERMS:
            raise InputError(f"{self.place} has more than {MOST_TERMS} terms. Shorten it.")
        return list(first.values())

    def _crossed(self, base: Node, power: Node) -> list[Term]:
        """`(a + b + c)^2`: the terms and their interactions, up to that order."""
        terms = crossed = self.terms(base, [])
        if len(terms) < 2 or not isinstance(power, Constant) or power.value not in range(1, MOST_TERMS):
            raise InputError(
                f"{self.place} has the term {spelled(Call('^', (base, power)))}. Write a power as I(age^2), "
                "and all interactions of two as (a + b + c)^2."
            )
        for _ in range(min(int(power.value or 0), len(terms)) - 1):
            crossed = self._distinct([*crossed, *_products(crossed, terms)])
        return crossed

    def _own(self, node: Node) -> list[Term]:
        if node == Constant(1.0):
            return [()]
        if node == Name("."):
            return [(Name(name),) for name in self.rest]
        if isinstance(node, Name):
            return [(node,)]
        if isinstance(node, Constant) or node.function in ("~", "Surv"):
            raise InputError(f"{self.place}: {spelled(node)} cannot be a term. Name a column in its place.")
        if node.function == "/":
            raise InputError(
                f"{self.place} has {spelled(node)}. Write a ratio as I(a / b), and nest as a + a:b."
            )
        if node.function == "|":
            raise InputError(
                f"{self.place} has {spelled(node)}, and random effects are not supported. Write C(site) for "
                "an effect of each group, or I(a | b) for a condition."
            )
        if node.function == "^":
            return self._crossed(*node.arguments)
        if node.function in (*COMPARISONS, "&", "!"):
            raise InputError(
                f"{self.place} has a condition outside I(), where it takes in the terms around it. Write it "
                "as in age + I(nodes > 0)."
            )
        if node.function == "(":
            return self.terms(node.arguments[0], [])
        if node.function in ("*", ":"):
            left, right = (self.terms(side, []) for side in node.arguments)
            if not (left and right):
                raise InputError(
                    f"{self.place}: {spelled(node)} has a side with no term. Name a column there."
                )
            products = _products(left, right)
            return [*left, *right, *products] if node.function == "*" else products
        if node.function != "poly":
            return [(node,)]
        degrees: list[Node] = [Constant(float(degree)) for degree in range(1, MOST_DEGREE + 1)]
        if node.arguments[1:] not in [(d, *raw) for d in degrees for raw in ((), (Constant(True),))]:
            raise InputError(
                f"{self.place}: give poly a column and a degree up to {MOST_DEGREE}. Its powers are plain, "
                "as with raw = TRUE."
            )
        base, powers = node.arguments[0], degrees[1 : degrees.index(node.arguments[1]) + 1]
        return [(base,), *((Call("I", (Call("^", (Call("(", (base,)), power)),)),) for power in powers)]
