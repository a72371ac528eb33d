"""The twin models in use in a home, and retraining them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.errors import DamagedFile
from privgrain.files import SET_ASIDE
from privgrain.recommend.experience import Experience
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.recommend.validation import mean_regrets, regrets
from privgrain.store.documents import read_document, write_document
from privgrain.store.home import Home

FORMAT_VERSION = 2
SHIPPED_VALIDATION = Path(__file__).with_name("shipped_validation.csv")
# A difference in mean regret below this is noise, and the model that knows more tables is preferred.
TOLERANCE = 0.001


@dataclass(frozen=True)
class Retraining:
    tasks: int
    configs: int
    regret: float
    regret_in_use: float
    """Mean regrets after a search's first five trials. Each task's family is left out."""

    @property
    def accepted(self) -> bool:
        return self.regret <= self.regret_in_use + TOLERANCE


def models_in_use(home: Home | None) -> Experience:
    """The data that the twin models rest on: the home's, or before any retraining the shipped data."""
    return _own_models(home) or Experience.of(load_meta_dataset())


def validation_in_use(home: Home | None) -> pd.DataFrame:
    """`mean_regrets` of the models in use. That of the shipped ones is worked out when they are built."""
    if own := _own_models(home):
        return mean_regrets(own)
    return pd.read_csv(SHIPPED_VALIDATION, index_col="contender")


def _own_models(home: Home | None) -> Experience | None:
    stored = stored_models(home) if home else None
    return stored if stored and stored.audit_version >= AUDIT_VERSION else None


def stored_models(home: Home) -> Experience | None:
    """What the home last trained. It is not in use if it learned from an older audit."""
    return read_document(_path(home), Experience, FORMAT_VERSION) if _path(home).exists() else None


def use_models(home: Home, experience: Experience) -> None:
    write_document(_path(home), experience, version=FORMAT_VERSION)


def forget_dataset(home: Home, name: str) -> None:
    """Discard models that learned from this dataset. The shipped ones serve until the next retraining."""
    Path(f"{_path(home)}{SET_ASIDE}").unlink(missing_ok=True)
    with suppress(DamagedFile):
        stored = stored_models(home)
        if stored is None or not any(task.startswith(f"{name} ") for task in stored.tasks):
            return
    _path(home).unlink()


def retrain(home: Home, meta_dataset: pd.DataFrame) -> Retraining:
    """Learn from the whole meta-dataset. A worse model does not replace the one in use."""
    candidate = Experience.of(meta_dataset)
    new, old = (
        float(regrets(e, candidate, ["our search"])["regret_5"].mean())
        for e in (candidate, models_in_use(home))
    )
    result = Retraining(len(candidate.tasks), len(candidate.configs), new, old)
    if result.accepted:
        use_models(home, candidate)
    return result


def _path(home: Home) -> Path:
    return home.records / "twin_models.json"
