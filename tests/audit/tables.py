"""Small tables of invented people, and ways to release them."""

import numpy as np

from privgrain.table.column import Column
from privgrain.table.sets import WITHHELD, Interval, Members
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table, concat_tables


def table(**cells):
    def column(name, values):
        is_text = any(isinstance(value, str) for value in values[:50])
        return Column.exact(name, Kind.CATEGORY if is_text else Kind.NUMBER, values)

    return Table(tuple(column(name, values) for name, values in cells.items()))


def people(count, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, count).astype(float)
    income = np.round(np.exp(rng.normal(10 + age / 100, 0.5)), 2)
    weight = np.where(rng.random(count) < 0.1, np.nan, np.round(rng.normal(75, 12, count), 1))
    return Table(
        (
            Column.exact("age", Kind.NUMBER, age, Style(0)),
            Column.exact("income", Kind.NUMBER, income, Style(2)),
            Column.exact("weight", Kind.NUMBER, weight, Style(1)),
            Column.exact("balance", Kind.NUMBER, np.round(rng.normal(0, 900, count), 2), Style(2)),
            Column.exact("sex", Kind.CATEGORY, rng.choice(["female", "male"], count)),
            Column.exact("town", Kind.CATEGORY, rng.choice([f"town-{n:02}" for n in range(20)], count)),
            Column.exact("job", Kind.CATEGORY, rng.choice([f"job-{n}" for n in range(8)], count)),
            Column.exact("ill", Kind.CATEGORY, np.where(rng.random(count) < age / 120, "sick", "well")),
        )
    )


def labelled(name, cells, kind=Kind.CATEGORY):
    return Column.exact(name, kind, cells)


def with_column(source, column):
    return source.with_columns([*(c for c in source if c.name != column.name), column])


def with_noise(source, scale, seed=0):
    rng = np.random.default_rng(seed)

    def noisy(column):
        numbers = column.numbers()
        return Column.exact(column.name, column.kind, rng.normal(numbers, scale * np.nanstd(numbers)))

    return source.with_columns(noisy(c) if c.kind.ordered else c for c in source)


def blurred(source, generalized, withheld, seed=0, bands=6):
    """Each cell on its own is generalized, withheld or kept. One seed blurs the same cells first."""
    rng = np.random.default_rng(seed)

    def blur(column):
        parts = np.array_split(np.arange(len(column.values)), min(bands, -(-len(column.values) // 2)))
        if column.kind.ordered:
            sets = [Interval(f"band {n}", *column.values[part[[0, -1]]]) for n, part in enumerate(parts)]
        else:
            parts = [np.arange(n, len(column.values), len(parts)) for n in range(len(parts))]
            sets = [Members(f"group {n}", tuple(column.values[part])) for n, part in enumerate(parts)]
        group = np.full(column.entry_count, -1)
        for number, part in enumerate(parts):
            group[part] = number
        draw = rng.random(len(column))
        choice = np.where(draw < withheld + generalized, group[column.codes], -1)
        return column.with_sets([*sets, WITHHELD], np.where(draw < withheld, len(sets), choice))

    return source.with_columns(map(blur, source))


def padded(source, count):
    stars = source.take(np.zeros(count, dtype=int))
    return concat_tables([source, stars.with_columns(c.with_sets([WITHHELD], c.codes * 0) for c in stars)])


def shuffled(source, seed=0):
    return source.take(np.random.default_rng(seed).permutation(len(source)))
