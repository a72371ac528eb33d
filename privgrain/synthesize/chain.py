"""A chain of matchings: each variable is drawn given those before it, and given what is known of its row."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from privgrain.synthesize.donors import Smoothing, tree_inputs
from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import SettingValues
from privgrain.synthesize.matching import Matching
from privgrain.synthesize.quantiles import QuantileCurve
from privgrain.table.column import Codes
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats

MOST_FLAGS, FEWEST_FLAGGED = 20, 10
SMOOTHING = 0.15
FARTHEST = 4.0
CURVES = "curves"
"""A setting that draws numbers from a `QuantileCurve`."""


@dataclass(frozen=True, eq=False)
class Variables:
    """Real rows to learn from."""

    cells: Floats
    """Rows × variables, with NaN where a number is a gap."""
    categorical: Flags
    persons: Codes
    states: Mapping[int, int] = field(default_factory=dict)
    """For a number that has gaps, the variable that is 0 where it has none."""

    @classmethod
    def of(cls, flat: Flat) -> "Variables":
        gappy = np.flatnonzero(~flat.known.all(axis=0)).tolist()
        cells = np.where(flat.known, flat.matrix, np.nan)
        return cls(cells, flat.categorical, flat.table.persons, {place: place - 1 for place in gappy})

    def part(self, rows: Codes, places: Codes) -> "Variables":
        renumbered = {place: number for number, place in enumerate(places.tolist())}
        states = {renumbered[a]: renumbered[b] for a, b in self.states.items() if {a, b} <= {*renumbered}}
        return Variables(
            self.cells[np.ix_(rows, places)], self.categorical[places], self.persons[rows], states
        )


@dataclass(frozen=True, eq=False)
class _Encoding:
    """A variable as inputs, scaled as in the real rows."""

    categorical: bool
    values: Floats
    counts: Codes
    table: Floats
    """Values × terms: a flag for each common category, or a number's normal score and the number itself."""

    @classmethod
    def of(cls, cells: Floats, categorical: bool, persons: Codes) -> "_Encoding":
        known = ~np.isnan(cells)
        values, codes, counts = np.unique(cells[known], return_inverse=True, return_counts=True)
        if len(values) < 2:
            return cls(categorical, values, counts, np.empty((len(values), 0)))
        if categorical:
            common = np.argsort(-counts, kind="stable")[: MOST_FLAGS if len(values) > 2 else 1]
            table = (
                np.arange(len(values))[:, None]
                == common[holders(codes, persons[known])[common] >= FEWEST_FLAGGED]
            )
        else:
            scales = ndtri((np.cumsum(counts) - counts / 2) / counts.sum()), values / np.abs(values).max()
            table = np.column_stack(scales[: 1 + (len(values) > 2)])
        centred = table - counts @ table / counts.sum()
        return cls(categorical, values, counts, centred / np.sqrt(counts @ centred**2 / counts.sum()))

    def terms(self, cells: Floats) -> Floats:
        if not self.table.shape[1]:
            return np.empty((len(cells), 0))
        if self.categorical:
            return self.table[np.searchsorted(self.values, cells).clip(max=len(self.values) - 1)]
        terms = np.nan_to_num(
            np.column_stack([np.interp(cells, self.values, scale) for scale in self.table.T])
        )
        return terms.clip(-FARTHEST, FARTHEST) if len(self.values) > 2 else terms

    def splits(self, cells: Floats) -> np.ndarray:
        if len(self.values) < 2:
            return np.empty((len(cells), 0))
        return np.where(
            np.isnan(cells)[:, None], -1, tree_inputs(cells, self.values, self.counts, self.categorical)
        )


class _Inputs:
    """The variables so far, as a regression's terms and as a tree's splits."""

    def __init__(self, rows: int) -> None:
        self._blocks = [np.empty((rows, 0), np.float32)] * 2
        self._widths = [0, 0]

    @property
    def both(self) -> tuple[np.ndarray, np.ndarray]:
        return self._blocks[0][:, : self._widths[0]], self._blocks[1][:, : self._widths[1]]

    def add(self, encoding: _Encoding, cells: Floats) -> None:
        for part, block in enumerate((encoding.terms(cells), encoding.splits(cells))):
            start, stop = self._widths[part], self._widths[part] + block.shape[1]
            if stop > self._blocks[part].shape[1]:
                grown = np.empty((len(block), 2 * stop), np.float32, order="F")
                grown[:, :start] = self._blocks[part][:, :start]
                self._blocks[part] = grown
            self._blocks[part][:, start:stop], self._widths[part] = block, stop


@dataclass(frozen=True, eq=False)
class _Link:
    encoding: _Encoding
    matching: Matching
    smoothing: Smoothing | QuantileCurve

    @classmethod
    def fit(
        cls,
        cells: Floats,
        categorical: bool,
        rows: Codes,
        persons: Codes,
        inputs: _Inputs,
        settings: SettingValues,
        random: np.random.Generator,
    ) -> "_Link":
        """Only the `rows` are learned from."""
        encoding = _Encoding.of(cells, categorical, persons)
        varies = np.ptp(cells[rows]) > 0
        outcomes = encoding.terms(cells[rows])[:, : (None if categorical else 1) if varies else 0]
        matching = Matching.fit(outcomes, categorical, *inputs.both, rows, settings, random)
        learned = cells[rows], persons[rows]
        curve = QuantileCurve.of(*learned) if settings.get(CURVES) and not categorical else None
        return cls(encoding, matching, curve or Smoothing.of(*learned))

    def draw(self, inputs: _Inputs, random: np.random.Generator) -> Floats:
        first, second = self.matching.donors(*inputs.both, random)
        return self.smoothing(first, second, 0 if self.encoding.categorical else SMOOTHING, random)


@dataclass(frozen=True, eq=False)
class Chain:
    real: Variables
    given: tuple[_Encoding, ...]
    links: Mapping[int, _Link]
    """By variable, in the order of drawing. A number that is always a gap has none."""
    stays: Mapping[int, _Link]
    """For a variable that often keeps its previous value, whether it does."""

    @classmethod
    def fit(
        cls,
        real: Variables,
        order: Iterable[int],
        settings: SettingValues,
        random: np.random.Generator,
        given: Variables | None = None,
        persistent: Collection[int] = (),
    ) -> "Chain":
        """Where some variables are `persistent`, `given` starts with each variable's previous value."""
        inputs, known, links, stays = _Inputs(len(real.cells)), [], {}, {}
        for cells, categorical in zip(given.cells.T, given.categorical, strict=True) if given else ():
            known.append(_Encoding.of(cells, categorical, real.persons))
            inputs.add(known[-1], cells)
        for place in order:
            cells, learning = real.cells[:, place], (real.persons, inputs, settings, random)
            if not len(rows := np.flatnonzero(~np.isnan(cells))):
                continue
            if given and place in persistent:
                previous = given.cells[:, place]
                same = np.where(np.isnan(cells + previous), np.nan, cells == previous)
                stays[place] = _Link.fit(same, False, np.flatnonzero(~np.isnan(same)), *learning)
                inputs.add(stays[place].encoding, same)
                # The few who do change would be all the donors there are.
                if len(np.unique(real.persons[changed := rows[same[rows] != 1]])) >= FEWEST_FLAGGED:
                    rows = changed
            links[place] = _Link.fit(cells, real.categorical[place], rows, *learning)
            inputs.add(links[place].encoding, cells)
        return cls(real, tuple(known), links, stays)

    def draw(self, given: Floats, random: np.random.Generator) -> Floats:
        """One new row for each that is `given`, with NaN where a number is a gap."""
        inputs, made = _Inputs(len(given)), np.full((len(given), len(self.real.categorical)), np.nan)
        for encoding, cells in zip(self.given, given.T, strict=True):
            inputs.add(encoding, cells)
        for place, link in self.links.items():
            gaps = made[:, self.real.states[place]] > 0 if place in self.real.states else False
            same = np.zeros(len(given))
            if place in self.stays:
                drawn = self.stays[place].draw(inputs, random).round()
                same = np.where(gaps | np.isnan(given[:, place]), np.nan, drawn)
                inputs.add(self.stays[place].encoding, same)
            made[:, place] = np.where(gaps, np.nan, link.draw(inputs, random))
            if place in self.stays:
                made[same == 1, place] = given[same == 1, place]
            inputs.add(link.encoding, made[:, place])
        return made
