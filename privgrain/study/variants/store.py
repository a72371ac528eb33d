"""A dataset's variants in the home. Each step does only what is not yet recorded."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.settings import Settings
from privgrain.errors import InputError, WorkFailed
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.performance import Profile
from privgrain.evaluate.splits import TEST_SHARE, holdout_split
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.sandbox import Limits, Sandbox
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.seeds import generator
from privgrain.store.datasets import load_people, require_classifiable
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, QiSetRow, RiskRow, SynthesisRow, UtilityRow, VariantRow
from privgrain.store.tables import load_table, save_table
from privgrain.study.variants import linkability
from privgrain.synthesize.config import Config, missing_part
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.risky import random_qi_set, risky_rows

ANY_COLUMN = "any"
RANDOM_SETS = ("random-1", "random-2", "random-3")
ORIGINAL = "original"

R = TypeVar("R", bound=VariantRow)


@dataclass(frozen=True, eq=False)
class VariantStore:
    home: Home
    dataset: DatasetRow
    seed: int
    qi_set: str
    """`any`, one of the paper's `random-N`, or column names joined by commas."""

    @cached_property
    def evaluator(self) -> HoldoutEvaluator:
        """The paper's random sets give the paper's variants; the other threats give publishable ones."""
        require_classifiable(self.dataset, "`variants`")
        labelled = load_people(self.home, self.dataset, "`variants`")
        table = labelled.whole
        count, target = round(TEST_SHARE * len(table)), self.dataset.target
        train, test = holdout_split(table, count, target, generator(self.seed, "variants"))
        evaluator = HoldoutEvaluator(
            SynthesisRequest(train, target, seed=self.seed),
            test,
            Settings(seed=self.seed, quick=True, target=target),
        )
        if self.qi_set in RANDOM_SETS:
            qi = random_qi_set(labelled.features, self.seed, RANDOM_SETS.index(self.qi_set))
            return replace(evaluator.with_qi(qi), for_publication=False)
        return (
            evaluator
            if self.qi_set == ANY_COLUMN
            else evaluator.with_qi(tuple(table.resolve_list(self.qi_set)))
        )

    def record_qi_set(self) -> QiSetRow:
        request = self.evaluator.request
        row = QiSetRow(
            **self._place(),
            qi=list(request.qi or request.table.names),
            risky_rows=int(risky_rows(request).sum()),
            train_rows=len(request.table),
        )
        Records(self.home).write(row)
        return row

    def synthesize(
        self,
        configs: Sequence[Config],
        limits: Limits,
        neural: NeuralEnvironment,
        retry: bool,
        compute: Compute,
    ) -> Iterator[SynthesisRow]:
        """A failure is recorded with its reason, and the others go on. It is tried again only on request."""
        evaluator = replace(
            self.evaluator, request=replace(self.evaluator.request, compute=compute, neural=neural)
        )
        with Sandbox(compute.threads) as sandbox:
            for config in configs:
                row = self.find(SynthesisRow, config)
                if row is None or (row.failure and retry):
                    if advice := missing_part(config.name, neural):
                        raise InputError(advice)
                    row = self._synthesized(sandbox, limits, evaluator, config)
                    Records(self.home).write(row)
                yield row

    def measure_utility(
        self, configs: Sequence[Config], profile: Profile, compute: Compute
    ) -> Iterator[UtilityRow]:
        evaluator = replace(
            self.evaluator, profile=profile, request=replace(self.evaluator.request, compute=compute)
        )
        more: dict[str, Any] = {"profile": profile.name, "search": profile.search}
        for config in self._made(configs):
            if (row := self.find(UtilityRow, config, **more)) is None:
                found = evaluator.performance(self._load(config))
                assert found
                row = UtilityRow(
                    **self.identity(config),
                    **more,
                    learner=found.learner,
                    auc=found.score,
                    auc_original=self._original_auc(evaluator, more),
                    validation_auc=found.validation,
                    utility_seconds=found.seconds,
                )
                Records(self.home).write(row)
            yield row

    def measure_risk(self, configs: Sequence[Config], profile: Profile | None = None) -> Iterator[RiskRow]:
        for config in self._made(configs):
            if (row := self.find(RiskRow, config)) is None:
                watch, figures = Stopwatch(), self.evaluator.risk_and_fidelity(self._load(config))
                row = RiskRow(
                    **self.identity(config),
                    **figures,
                    risk_seconds=watch.seconds,
                    audit_version=AUDIT_VERSION,
                )
                Records(self.home).write(row)
            if profile and profile.name == "paper" and linkability.is_due(row):
                row = linkability.with_paper_linkability(row, self.evaluator, self._load(config).table)
                Records(self.home).write(row)
            yield row

    def find(self, row_type: type[R], config: Config, **more: str) -> R | None:
        """The stored row, unless an older synthesizer or an older audit made it."""
        row = Records(self.home).find(row_type, self.identity(config) | more)
        if isinstance(row, RiskRow) and row.outdated:
            return None
        return row if row and row.code_version == config.version else None

    def _original_auc(self, evaluator: HoldoutEvaluator, more: dict[str, Any]) -> float | None:
        """The real table's AUC. It is slow to get and the same for all variants, so it has its own row."""
        names = {"qi_set": ANY_COLUMN, "config": ORIGINAL, "synthesizer": ORIGINAL, "code_version": "1"}
        identity: dict[str, Any] = self._place() | names | more
        if (row := Records(self.home).find(UtilityRow, identity)) is None:
            found = evaluator.baseline
            assert found
            figures: dict[str, Any] = {
                "auc": found.score,
                "auc_original": found.score,
                "validation_auc": found.validation,
            }
            row = UtilityRow(**identity, **figures, learner=found.learner, utility_seconds=found.seconds)
            Records(self.home).write(row)
        return row.auc

    def _synthesized(
        self, sandbox: Sandbox, limits: Limits, evaluator: HoldoutEvaluator, config: Config
    ) -> SynthesisRow:
        started, identity = time.perf_counter(), self.identity(config)
        try:
            made, seconds = sandbox.call(limits, evaluator.make, config)
        except (InputError, WorkFailed) as error:
            seconds = time.perf_counter() - started
            return SynthesisRow(**identity, failure=str(error), rows=None, kept_rows=None, seconds=seconds)
        origin = np.full(len(made.table), -1) if made.origin is None else made.origin
        beside = {"_seed": self.seed, "_qi_set": self.qi_set, "_config": str(config), "_origin": origin}
        self.path(config).parent.mkdir(parents=True, exist_ok=True)
        save_table(made.table, self.path(config), beside)
        return SynthesisRow(
            **identity, failure=None, rows=len(made.table), kept_rows=made.kept, seconds=seconds
        )

    def _made(self, configs: Sequence[Config]) -> list[Config]:
        return [config for config in configs if (row := self.find(SynthesisRow, config)) and not row.failure]

    def _load(self, config: Config) -> Synthetic:
        table, beside = load_table(self.path(config))
        table = table.with_hierarchies(self.evaluator.request.table.hierarchies)
        return Synthetic(table, beside["_origin"] if beside["_origin"].min() >= 0 else None)

    def path(self, config: Config) -> Path:
        name = hashlib.sha256(f"{self.qi_set}\n{config}".encode()).hexdigest()[:16]
        folder = self.home.version_folder(self.dataset.name, self.dataset.data_version)
        return folder / "variants" / config.name / str(self.seed) / f"{name}.parquet"

    def _place(self) -> dict[str, Any]:
        dataset = self.dataset
        return {
            "dataset": dataset.name,
            "data_version": dataset.data_version,
            "seed": self.seed,
            "qi_set": self.qi_set,
        }

    def identity(self, config: Config) -> dict[str, Any]:
        named = {"config": str(config), "synthesizer": config.name, "code_version": config.version}
        return self._place() | named
