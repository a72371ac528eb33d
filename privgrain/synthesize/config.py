"""The registry of synthesizers, and configurations such as `privatesmote:epsilon=1,knn=3,n=2`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from privgrain.errors import InputError, listing
from privgrain.parts import Registry, instance_of, part
from privgrain.runtime.neural import INSTALL_ADVICE, NeuralEnvironment
from privgrain.synthesize.interface import Setting, SettingValues, Synthesizer

# Of what `publishable` does around a synthesizer: leaving people out, screening, rules and calibration.
PUBLICATION_VERSION = 3

_BUILT_IN: dict[str, Synthesizer] = {
    "privatesmote": part("synthesize.privatesmote:SYNTHESIZER"),
    "copulagan": part("synthesize.neural:COPULAGAN"),
    "tvae": part("synthesize.neural:TVAE"),
    "ctgan": part("synthesize.neural:CTGAN"),
    "dpgan": part("synthesize.neural:DPGAN"),
    "pategan": part("synthesize.neural:PATEGAN"),
    "cart": part("synthesize.cart:SYNTHESIZER"),
    "gaussian_copula": part("synthesize.gaussian_copula:SYNTHESIZER"),
    "arf": part("synthesize.arf:SYNTHESIZER"),
    "dp_marginals": part("synthesize.dp.synthesizer:SYNTHESIZER"),
    "mondrian": part("synthesize.mondrian.synthesizer:SYNTHESIZER"),
    "smooth": part("synthesize.smooth:SYNTHESIZER"),
}


def _accepted(found: object) -> Synthesizer:
    synthesizer = instance_of(Synthesizer, found)
    if synthesizer.private:
        raise ValueError("privgrain cannot vouch for its differential privacy, so it must not set `private`")
    if synthesizer.sequences:
        raise ValueError("privgrain would not call it to make whole people, so it must not set `sequences`")
    return synthesizer


SYNTHESIZERS = Registry("synthesizer", _BUILT_IN, _accepted)


@dataclass(frozen=True)
class Config:
    name: str
    values: tuple[tuple[str, Any], ...]

    @classmethod
    @lru_cache(maxsize=1024)
    def parse(cls, text: str) -> "Config":
        name, _, changes = (piece.strip() for piece in text.partition(":"))
        pairs = (change.partition("=") for change in changes.split(",") if change.strip())
        return cls.of(name.lower(), {key.strip().lower(): value.strip() for key, _, value in pairs})

    @classmethod
    def of(cls, name: str, given: SettingValues) -> "Config":
        known = _settings_of(name)
        if unknown := [key for key in given if key not in known]:
            raise InputError(f"{name} has no setting {listing(unknown)}. It has {listing(known)}.")
        return cls(name, tuple((k, _checked(name, k, s, given.get(k, s.default))) for k, s in known.items()))

    @property
    def synthesizer(self) -> Synthesizer:
        return SYNTHESIZERS[self.name]

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.values)

    @property
    def version(self) -> str:
        """Of the code that makes its releases. Stored variants of another version are stale."""
        own = self.synthesizer.version
        return own if self.synthesizer.own_rules else f"{own}+{PUBLICATION_VERSION}"

    def __str__(self) -> str:
        """Settings are spelled out, so that a stored name keeps its meaning if a default changes."""
        known = _settings_of(self.name)
        shown = [(k, value) for k, value in self.values if not known[k].implied or value != known[k].default]
        changes = ",".join(
            f"{key}={value:.12g}" if isinstance(value, float) else f"{key}={value}" for key, value in shown
        )
        return f"{self.name}:{changes}" if changes else self.name


def current_version(config: str) -> str | None:
    """The version that a stored configuration has today, or None if nothing installed can make it."""
    try:
        return Config.parse(config).version if config.partition(":")[0] in SYNTHESIZERS else None
    except InputError:
        return None


def grid_of(name: str) -> list[Config]:
    return [Config.of(name, settings) for settings in SYNTHESIZERS[name].grid]


def choose_configs(
    names: Sequence[str], texts: Sequence[str], environment: NeuralEnvironment
) -> list[Config]:
    """The grids and single configurations that a user named, or else the grids of all that are installed."""
    if not names and not texts:
        names = [name for name in SYNTHESIZERS if not missing_part(name, environment)]
    configs = [*(c for name in names for c in grid_of(Config.parse(name).name)), *map(Config.parse, texts)]
    for config in configs:
        if advice := missing_part(config.name, environment):
            raise InputError(advice)
    return list(dict.fromkeys(configs))


def missing_part(name: str, environment: NeuralEnvironment) -> str | None:
    """How to install what this synthesizer lacks, if it lacks anything."""
    if SYNTHESIZERS[name].needs == "neural" and not environment.installed:
        return f"{name} needs the neural synthesizers. {INSTALL_ADVICE}"
    if SYNTHESIZERS[name].needs == "dp" and find_spec("opendp") is None:
        return f"{name} needs OpenDP. In privgrain's folder, run `pip install '.[dp]'`."
    return None


def _settings_of(name: str) -> dict[str, Setting]:
    synthesizer = SYNTHESIZERS.named(name)
    # A guarantee of the whole table would not survive real rows left among the others.
    words = ("all",) if synthesizer.own_rules else ("risky", "all")
    shared = {"moments": Setting(0.0, 0, 1, implied=True), "share": Setting(1.0, 0.01, 1, implied=True)}
    return {
        **synthesizer.settings,
        **{k: s for k, s in shared.items() if not synthesizer.own_rules and k not in synthesizer.settings},
        "replace": Setting(synthesizer.replaces, words=words, implied=True),
    }


def _checked(name: str, key: str, setting: Setting, given: Any) -> Any:
    if setting.words:
        if given not in setting.words:
            raise InputError(f'{name}: {key} cannot be "{given}". Choose among {listing(setting.words)}.')
        return given
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    whole = isinstance(setting.default, int)
    if not (math.isfinite(value) and setting.low <= value <= setting.high) or (whole and value % 1):
        span = f"from {setting.low:g} " + (f"to {setting.high:g}" if math.isfinite(setting.high) else "up")
        raise InputError(f'{name}: {key} cannot be "{given}". Give a {"whole " * whole}number {span}.')
    return int(value) if whole else value
