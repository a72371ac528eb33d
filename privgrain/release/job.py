"""One run of `protect`: what each of its steps works with, whichever audit it ends in."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from privgrain.audit.settings import Settings
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.keeping import Kept
from privgrain.evaluate.usefulness import usefulness
from privgrain.io.codebooks import with_codebooks_of
from privgrain.io.reading import parse_table
from privgrain.io.schema import Schema
from privgrain.io.writing import write_table
from privgrain.release.draft import failing_as
from privgrain.release.intake import Intake
from privgrain.release.options import ReleaseOptions
from privgrain.release.outcome import Protection
from privgrain.runtime.workers import Workers
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic, library_seed
from privgrain.synthesize.publication import can_calibrate
from privgrain.synthesize.weights import with_total_of
from privgrain.table.table import Table

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job:
    intake: Intake
    options: ReleaseOptions
    request: SynthesisRequest
    """Of the whole table, with its people in random order."""
    settings: Settings
    workers: Workers
    progress: Callable[[str], None]
    analyses: tuple[Analysis, ...] = ()

    @classmethod
    def of(
        cls, intake: Intake, options: ReleaseOptions, workers: Workers, progress: Callable[[str], None]
    ) -> "Job":
        seed = secrets.randbits(128) if options.seed is None else options.seed
        random = generator(seed, "protect")
        request = intake.request(seed=seed, rows=options.rows, compute=options.compute, neural=options.neural)
        shuffled = request.table.take_people(random.permutation(request.table.people))
        request = replace(request, table=shuffled, analyses=tuple(map(Kept, options.analyses)))
        analyses = tuple(Analysis.named(formula, intake.table) for formula in options.analyses)
        return cls(
            intake,
            options,
            request,
            options.settings(intake, library_seed(random)),
            workers,
            progress,
            analyses,
        )

    def reseeded(self) -> "Job":
        """The same job with other subsets and other draws."""
        return replace(
            self, request=replace(self.request, seed=int.from_bytes(self.request.random("again").bytes(16)))
        )

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        return self.workers.submit(self.options.limits, work, *arguments)

    def result(self, config: Config, future: Future[T]) -> T:
        with failing_as(config):
            return future.result()

    def written(self, made: Synthetic, path: Path) -> tuple[Synthetic, Table, Table]:
        """The release with its final weights, as it reads back from `path`, and as that is to be attacked.

        The attacker is given the factor by which the weights were scaled.
        """
        real = self.intake.table
        release, notes = with_total_of(real, made.table)
        write_table(with_codebooks_of(release, real), path)
        table = parse_table(path, schema=Schema.of(real), hierarchies=release.hierarchies)
        table = replace(table, source=str(self.options.out), roles=real.roles)
        attacked = table.replaced(made.table[real.roles.weight]) if real.roles.weight else table
        return replace(made, table=release, notes=(*made.notes, *notes)), table, attacked

    def outcome(self, config: Config) -> Protection:
        """An outcome in which nothing is judged or published yet."""
        intake = self.intake
        return Protection(
            str(config), None, self.options.report_path, None, target=intake.target, measure=intake.measure
        )

    def decided(self, outcome: Protection, made: Synthetic, written: Table, path: Path) -> Protection:
        """The judged outcome, with the `written` file's usefulness and what to publish from `path`."""
        options = self.options
        publish = outcome.passed or options.force
        notes = made.notes
        if self.analyses and outcome.config and not can_calibrate(Config.parse(outcome.config)):
            notes = (*notes, f"The analyses are checked and not kept: {outcome.config} cannot be calibrated.")
        if made.recipe:
            path.with_name(options.recipe_path.name).write_text(made.recipe, encoding="utf-8")
        return replace(
            outcome,
            release=options.out if publish else None,
            recipe=options.recipe_path if publish and made.recipe else None,
            rows=len(made.table),
            kept_rows=made.kept,
            usefulness=usefulness(
                written, self.intake.table, self.analyses, outcome.prediction, self.settings.seed
            ),
            notes=notes,
            table=made.table if publish else None,
        )
