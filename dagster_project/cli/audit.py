"""`privgrain audit`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dagster_project.cli.options import (
    AllowOption,
    HierarchiesOption,
    JsonOption,
    MostMembersOption,
    SeedOption,
)
from dagster_project.cli.output import note, print_table, say
from dagster_project.cli.reading import Reader, with_reader
from dagster_project.cli.split import PersonOption
from privgrain.audit.defaults import MAX_RISK
from privgrain.errors import InputError, listing
from privgrain.files import check_output

if TYPE_CHECKING:
    from privgrain.audit.result import Audit
    from privgrain.evaluate.utility import Utility

NOT_SHOWN_SAFE = 1

SecondOpinionOption = Annotated[
    bool, typer.Option("--second-opinion", help="Also show Anonymeter's three risks. They decide nothing.")
]


@with_reader
def audit(
    release: Annotated[Path, typer.Argument(help="The table that is to be published.", metavar="RELEASE")],
    original: Annotated[Path, typer.Option(help="The real rows that the release was made from.")],
    control: Annotated[
        Path | None, typer.Option(help="Real rows that had no part in it, from `split`. Needed for a pass.")
    ] = None,
    qi: Annotated[
        str | None, typer.Option(help="The columns that the attacker knows: A,B. Else any column.")
    ] = None,
    sensitive: Annotated[
        str | None, typer.Option(help="The columns that the attacker tries to guess: A,B. Else each in turn.")
    ] = None,
    person: PersonOption = None,
    max_risk: Annotated[float, typer.Option(help="The limit on each attack's risk.")] = MAX_RISK,
    target: Annotated[
        str | None, typer.Option(help="Check each of its classes, and how well it is learned.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", "--out", help="Write the report to this HTML file.")
    ] = None,
    hierarchies: HierarchiesOption = None,
    drop: Annotated[
        str, typer.Option(help="Columns of the original to disregard, which the release lacks: A,B.")
    ] = "",
    most_members: MostMembersOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    second_opinion: SecondOpinionOption = False,
    allow: AllowOption = None,
    *,
    reader: Reader,
) -> None:
    """Attack a release made by any tool. Exit 0 if it passes, 1 if it fails or the audit is inconclusive."""
    from privgrain.audit.anonymeter import second_opinion as anonymeter
    from privgrain.audit.auditor import Auditor
    from privgrain.audit.settings import Settings
    from privgrain.io.schema import Schema

    if second_opinion:
        anonymeter.require_anonymeter()
    if report is not None:
        check_output(report, release, original, control, hierarchies, reader.schema)
    real = reader.read(original, hierarchies=hierarchies)
    target = None if target is None else real.resolve(target)
    like = Schema.of(real)
    held_out = None if control is None else reader.read(control, like=like, hierarchies=hierarchies)
    released = reader.read(release, like=like, hierarchies=hierarchies)
    dropped = real.resolve_list(drop)
    if published := [name for name in dropped if name in released]:
        raise InputError(
            f"{release} has {listing(published)}, and what is published cannot be left out of its audit. "
            "Remove it from the release, or from --drop."
        )
    real = real.drop(dropped)
    known, secret = (None if names is None else tuple(real.resolve_list(names)) for names in (qi, sensitive))
    settings = Settings(known, secret, person, max_risk, seed, most_members=most_members)
    settings = replace(settings, allow=tuple(allow or ()), target=target)
    result = Auditor(real, held_out, settings).audit(released)
    if second_opinion:
        result = replace(result, second_opinion=anonymeter.second_opinion(released, real, held_out, settings))

    usefulness = None
    if target is not None:
        from privgrain.evaluate.utility import utility

        usefulness = utility(released, real, held_out, target, seed)
    if report is not None:
        from privgrain.evaluate.fidelity import fidelity
        from privgrain.report.audit_page import write_audit_page

        likeness = fidelity(released, real, held_out, person=person, seed=seed)
        write_audit_page(report, result, likeness, usefulness, title=release.name)
        note(f"Wrote {report}.")
    if as_json:
        extras = {"utility": usefulness and vars(usefulness), "report": report and str(report)}
        print(json.dumps(result.to_dict() | extras, indent=2, allow_nan=False))
    else:
        show_audit(result, usefulness)
    if not result.passed:
        raise typer.Exit(NOT_SHOWN_SAFE)


def show_audit(result: "Audit", usefulness: "Utility | None" = None) -> None:
    say(f"Verdict: {result.verdict} (limit {result.max_risk:g}). {result.threat.sentence}")
    for reason in result.reasons:
        say(f"- {reason}")
    say()
    print_table(
        ["attack", "status", "risk", "low", "high", "worst"],
        ([a.name, a.status.value, a.risk, a.low, a.high, a.worst if a.low else None] for a in result.attacks),
    )
    if result.repetition and (exposure := result.repetition.exposure):
        say(f"\n{exposure.sentence}")
    rows = result.repeated_rows
    chance = "" if rows.control_share is None else f"; by chance, {rows.control_share:.1%} of the control's"
    say(f"\nRepeated verbatim or within rounding: {rows.share:.1%} of the original's rows{chance}.")
    if (sets := result.anonymity) is not None:
        labels = {"k_anonymity": "k", "marketer_risk": "marketer risk", "prosecutor_risk": "prosecutor risk"}
        if result.anonymity_sensitive is not None:
            labels |= {"l_diversity": f'l of "{result.anonymity_sensitive}"', "t_closeness": "t"}
        say()
        readings = {"cells as sets": sets, "cells as text": sets.classical}
        print_table(
            ["reading", *labels.values()],
            ([name, *(getattr(figures, key) for key in labels)] for name, figures in readings.items()),
        )
    if (second := result.second_opinion) is not None:
        say(f"\nA second opinion by {second.tool}, which had no part in the verdict:")
        print_table(
            ["attack", "status", "risk", "low", "high", "worst", "note"],
            (
                [o.name, o.status, o.risk, o.low, o.high, o.worst if o.low else None, o.note]
                for o in second.risks
            ),
        )
    if usefulness is not None:
        say(f"\n{usefulness.sentence}")
    note(*(f"Warning: {warning}" for warning in result.warnings))
