"""`privgrain audit`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    AllowOption,
    AnalysisOption,
    HierarchiesOption,
    JsonOption,
    MostMembersOption,
    SeedOption,
    SequenceOption,
    WeightOption,
)
from dagster_project.cli.output import NOT_SHOWN_SAFE, note, print_table, say
from dagster_project.cli.reading import Reading, with_reader
from dagster_project.cli.split import PersonOption
from privgrain.audit.defaults import MAX_RISK
from privgrain.report.verdicts import is_qualified

if TYPE_CHECKING:
    from privgrain.audit.result import Audit
    from privgrain.evaluate.usefulness import Usefulness
    from privgrain.evaluate.utility import Utility


SecondOpinionOption = Annotated[
    bool, typer.Option("--second-opinion", help="Also show Anonymeter's three risks. They decide nothing.")
]
PurposeOption = Annotated[str | None, typer.Option(help="What the release is for, to print in the report.")]
RecipientOption = Annotated[str | None, typer.Option(help="Who gets the release, to print in the report.")]


@with_reader
def audit(
    release: Annotated[str, typer.Argument(help="The table that is to be published.", metavar="RELEASE")],
    original: Annotated[str, typer.Option(metavar="FILE", help="The real rows that it was made from.")],
    control: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Real rows that had no part in it, from `split`. Needed for a pass."
        ),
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
    analysis: AnalysisOption = None,
    sequence: SequenceOption = None,
    weight: WeightOption = None,
    purpose: PurposeOption = None,
    recipient: RecipientOption = None,
    *,
    reading: Reading,
) -> None:
    """Attack a release made by any tool. Exit 0 if it passes, 1 if it fails or the audit is inconclusive."""
    result = privgrain.audit(
        release,
        original,
        control,
        qi=qi,
        sensitive=sensitive,
        person=person,
        sequence=sequence,
        weight=weight,
        target=target,
        analyses=analysis,
        drop=drop,
        allow=allow,
        max_risk=max_risk,
        second_opinion=second_opinion,
        most_members=most_members,
        report=report,
        purpose=purpose,
        recipient=recipient,
        hierarchies=hierarchies,
        seed=seed,
        **reading,
    )
    if report is not None:
        note(f"Wrote {report}.")
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        show_audit(result, result.qualifications, result.utility)
        show_usefulness(result.usefulness)
    if not result.passed:
        raise typer.Exit(NOT_SHOWN_SAFE)


def show_audit(result: "Audit", qualifications: Sequence[str], utility: "Utility | None" = None) -> None:
    say(f"Verdict: {result.verdict} (limit {result.max_risk:g}). {result.threat.sentence}")
    for reason in result.reasons:
        say(f"- {reason}")
    if is_qualified(result, qualifications):
        say("The pass is qualified:" + "".join(f"\n- {line}" for line in qualifications))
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
    if utility is not None:
        say(f"\n{utility.sentence}")
    note(*(f"Warning: {warning}" for warning in result.warnings))


def show_usefulness(found: "Usefulness | None") -> None:
    if found is None:
        return
    say(f"\nUsefulness: {found.verdict}. {found.summary}")
    for reason in found.reasons:
        say(f"- {reason}")
    for analysis in (analysis for analysis in found.analyses if analysis.named):
        event = "" if analysis.event is None else f", event {analysis.event}"
        say(f"\n{analysis.formula} ({analysis.model}{event}, overlap {analysis.overlap:.2f})")
        print_table(
            ["term", "real", "released", "overlap", "significance"],
            (
                [t.term, f"{t.real:.4g}", t.released and f"{t.released:.4g}", t.overlap, t.change]
                for t in analysis.terms
            ),
        )
    say()
    note(*(f"Warning: {warning}" for warning in found.warnings))
