"""An expression's text as a tree, with R's operators and precedence."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from privgrain.errors import InputError, listing

LONGEST = 4000
DEEPEST = 200

_PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_PLAIN_NAME})
    |(?P<quoted>`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?P<sign>[<>=!]=|\*\*|\S))""",
    re.VERBOSE | re.DOTALL,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINDING = {"~": 1, "|": 2, "&": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6, "*": 7, "/": 7, ":": 8}
_BINDING["^"] = 10
_PREFIX_BINDING = {"!": 4, "-": 9}
_PARAMETERS = {"Surv": ("time", "event"), "poly": ("x", "degree", "raw")}
_UNSUPPORTED = {
    "=": "To compare, write ==. Give arguments in order and without names, as in Surv(days, died).",
    "%": "%in% and the other % operators are not supported. Write a == 'x' | a == 'y'.",
}


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True)
class Constant:
    value: float | str | None
    """None is `NA`. A formula's `TRUE` and `FALSE` are bools."""


@dataclass(frozen=True)
class Call:
    """A function or an operator. Parentheses are the function `(`."""

    function: str
    arguments: tuple["Node", ...]


Node = Name | Constant | Call


def parse(text: str, functions: Collection[str], place: str) -> Node:
    """The tree of `text`, which may call only `functions`. `place` begins any error's message."""
    if len(text) > LONGEST:
        raise InputError(f"{place} is longer than {LONGEST:,} characters. Shorten it.")
    parser = _Parser(text, functions, place)
    node = parser.expression(0, 0)
    parser.expect("")
    return node


def names_in(node: Node) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.column
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from names_in(argument)


def spelled(node: Node) -> str:
    """Text that parses as the node."""
    if isinstance(node, Name):
        plain = re.fullmatch(_PLAIN_NAME, node.column) and node.column not in ("NA", ".")
        return node.column if plain else _quoted(node.column, "`")
    if isinstance(node, Constant):
        if isinstance(node.value, str):
            return _quoted(node.value, "'")
        if isinstance(node.value, bool):
            return str(node.value).upper()
        return "NA" if node.value is None else repr(float(node.value)).removesuffix(".0")
    parts = [spelled(argument) for argument in node.arguments]
    if node.function in _BINDING and len(parts) == 2:
        return (node.function if node.function in ":^" else f" {node.function} ").join(parts)
    if node.function in _PREFIX_BINDING:
        return node.function + parts[0]
    return f"{node.function.removesuffix('(')}({', '.join(parts)})"


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


class _Parser:
    def __init__(self, text: str, functions: Collection[str], place: str) -> None:
        found = (
            (m.lastgroup or "", m[m.lastgroup or 0], m.start(m.lastgroup or 0)) for m in _TOKEN.finditer(text)
        )
        self._tokens = [
            *((kind, "^" if t == "**" else t, at) for kind, t, at in found),
            ("sign", "", len(text)),
        ]
        self._functions, self._place, self._next = functions, place, 0

    def expression(self, binding: int, depth: int) -> Node:
        node = self._operand(depth + 1)
        while (strength := _BINDING.get(sign := self._sign(), 0)) > binding:
            self._next, depth = self._next + 1, depth + 1
            node = Call(sign, (node, self.expression(strength - (sign == "^"), depth)))
        return node

    def expect(self, sign: str) -> None:
        if self._sign() != sign:
            raise self._unreadable()
        self._next += 1

    def _operand(self, depth: int) -> Node:
        kind, text, _ = self._tokens[self._next]
        if depth > DEEPEST:
            raise InputError(f"{self._place} has more than {DEEPEST} terms or levels. Shorten it.")
        if kind == "sign" and text not in ("(", *_PREFIX_BINDING):
            raise self._unreadable()
        self._next += 1
        if kind == "number":
            return Constant(float(text))
        if kind == "quoted":
            content = re.sub(r"\\(.)", r"\1", text[1:-1], flags=re.DOTALL)
            return Name(content) if text[0] == "`" else Constant(content)
        if text in _PREFIX_BINDING:
            return Call(text, (self.expression(_PREFIX_BINDING[text], depth),))
        if text != "(":
            if self._sign() != "(":
                return Constant(None) if text == "NA" else Name(text)
            if text not in self._functions:
                known = listing(self._functions, len(self._functions))
                raise InputError(f'{self._place}: "{text}" is no function. Use {known}.')
            self._next += 1
        arguments = [self._argument(text, 0, depth)]
        while self._sign() == "," and text != "(":
            self._next += 1
            arguments.append(self._argument(text, len(arguments), depth))
        self.expect(")")
        return Call(text, tuple(arguments))

    def _argument(self, function: str, position: int, depth: int) -> Node:
        """An argument may carry the name that its position has."""
        ahead = [text for _, text, _ in self._tokens[self._next : self._next + 2]]
        if len(ahead) == 2 and ahead == [*_PARAMETERS.get(function, ())[position : position + 1], "="]:
            self._next += 2
        return self.expression(0, depth)

    def _sign(self) -> str:
        kind, text, _ = self._tokens[self._next]
        return text if kind == "sign" else kind

    def _unreadable(self) -> InputError:
        _, text, at = self._tokens[self._next]
        where = f"cannot be read at character {at + 1}" if text else "ends too soon"
        usual = "Write it as in R, with `backticks` around a column's name that has spaces or signs."
        return InputError(f"{self._place} {where}. {_UNSUPPORTED.get(text, usual)}")
