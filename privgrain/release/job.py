"""One run of `protect`: what each of its steps works with, whichever audit it ends in."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from privgrain.audit.settings import Settings
from privgrain.release.draft import failing_as
from privgrain.release.outcome import Protection
from privgrain.release.request import Request
from privgrain.runtime.workers import Workers
from privgrain.seeds import generator
from privgrain.synthesize.base import Order, Synthetic, library_seed
from privgrain.synthesize.config import Config
from privgrain.table.reading import read_table
from privgrain.table.schema import Schema
from privgrain.table.table import Table
from privgrain.table.writing import write_table
from privgrain.variants.intake import Intake

T = TypeVar("T")

WHAT_TO_CHANGE = (
    "To lower the risk, --drop the columns that drive it, or choose a safer --config, such as "
    "gaussian_copula:shrinkage=0.5,classes=together,share=0.5. If an attacker can know only some columns, "
    "name them with --qi."
)


@dataclass(frozen=True, eq=False)
class Job:
    intake: Intake
    request: Request
    order: Order
    """Of the whole table, in random order."""
    settings: Settings
    workers: Workers
    progress: Callable[[str], None]

    @classmethod
    def of(cls, intake: Intake, request: Request, workers: Workers, progress: Callable[[str], None]) -> "Job":
        seed = secrets.randbits(128) if request.seed is None else request.seed
        random = generator(seed, "protect")
        order = intake.order(seed=seed, rows=request.rows, compute=request.compute, neural=request.neural)
        order = replace(order, table=order.table.reordered(random.permutation(len(order.table))))
        return cls(intake, request, order, request.settings(intake, library_seed(random)), workers, progress)

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        return self.workers.submit(self.request.limits, work, *arguments)

    def result(self, config: Config, future: Future[T]) -> T:
        with failing_as(config):
            return future.result()

    def written(self, made: Synthetic, path: Path) -> Table:
        """The release as it reads back from `path`, so that what is checked is the file itself."""
        write_table(made.table, path)
        table = read_table(path, schema=Schema.of(self.intake.table), hierarchies=made.table.hierarchies)
        return replace(table, source=str(self.request.out))

    def outcome(self, config: Config) -> Protection:
        """With nothing judged or published yet."""
        intake = self.intake
        return Protection(
            str(config), None, self.request.report_path, None, target=intake.target, measure=intake.measure
        )

    def decided(self, outcome: Protection, made: Synthetic, path: Path) -> Protection:
        """The judged outcome, with the files that are to be published from beside `path`."""
        request = self.request
        publish = outcome.passed or request.force
        if made.recipe:
            path.with_name(request.recipe_path.name).write_text(made.recipe, encoding="utf-8")
        return replace(
            outcome,
            release=request.out if publish else None,
            recipe=request.recipe_path if publish and made.recipe else None,
            rows=len(made.table),
            kept_rows=made.kept,
            advice=() if outcome.passed else (WHAT_TO_CHANGE,),
            notes=made.notes,
        )
