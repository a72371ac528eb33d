"""Reading a reply. One that strays from the format is dropped whole: its rows may be out of step."""

import json
import re

from privgrain.llm.prompts import Prompt
from privgrain.llm.questions import Question

Texts = list[str]
"""One row's values as the model spelled them, not yet checked. Empty where they cannot be told apart."""

_FENCE = re.compile(r"```[a-z]*\n(.*)\n```", re.DOTALL)
_VALUE = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^",]+)\s*(?:,|\Z)')


def read_reply(prompt: Prompt, text: str) -> list[Texts] | None:
    """Each row's values; None unless the reply holds exactly the prompt's ids, in order, and no more."""
    body = fenced[1] if (fenced := _FENCE.fullmatch(text.strip())) else text
    try:
        return _from_json(prompt, body) if prompt.structured else _from_lines(prompt, body)
    except (ValueError, RecursionError):
        return None


def _from_json(prompt: Prompt, text: str) -> list[Texts] | None:
    # Objects are read as tuples of pairs, which show a repeated key; numbers stay as they are spelled.
    rows = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str)
    if not isinstance(rows, tuple) or [name for name, _ in rows] != prompt.ids:
        return None
    return [_members(question, row) for question, (_, row) in zip(prompt.questions, rows, strict=True)]


def _members(question: Question, pairs: object) -> Texts:
    if not isinstance(pairs, tuple) or len(pairs) != len(question.blanks):
        return []
    given = dict(pairs)
    return [value for blank in question.blanks if isinstance(value := given.get(blank.name), str)]


def _from_lines(prompt: Prompt, text: str) -> list[Texts] | None:
    lines = [line.partition(":") for line in text.split("\n") if line.strip()]
    if [name.strip() for name, _, _ in lines] != prompt.ids:
        return None
    return [_values(rest.strip()) for _, _, rest in lines]


def _values(line: str) -> Texts:
    values, position = [], 0
    while found := _VALUE.match(line, position):
        values.append(json.loads(found[1]) if found[1].startswith('"') else found[1].strip())
        position = found.end()
    return values if position == len(line) else []
