"""`privgrain protect`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import privgrain
from dagster_project.cli.audit import (
    PurposeOption,
    RecipientOption,
    SecondOpinionOption,
    show_audit,
    show_usefulness,
)
from dagster_project.cli.options import (
    AllowOption,
    AnalysisOption,
    DeviceOption,
    DropOption,
    FileArgument,
    HierarchiesOption,
    HomeOption,
    JsonOption,
    MostMembersOption,
    SequenceOption,
    ThreadsOption,
    WeightOption,
)
from dagster_project.cli.output import NOT_SHOWN_SAFE, note, say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.audit.defaults import MAX_RISK
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.runtime.compute import Device

if TYPE_CHECKING:
    from privgrain.release.outcome import Protection

QiOption = Annotated[
    str | None, typer.Option("--qi", help="The columns that an attacker knows: A,B. Else any.")
]
OnePersonOption = Annotated[
    str | None,
    typer.Option(
        "--person", help="The column that names people. Without --sequence, one row of each is kept."
    ),
]


@with_reader
def protect(
    file: FileArgument,
    out: Annotated[Path, typer.Option(help="The release to write.")],
    target: Annotated[str | None, typer.Option(help="The column that users will want to predict.")] = None,
    qi: QiOption = None,
    sensitive: Annotated[
        str | None, typer.Option(help="The columns that an attacker guesses: A,B. Else each.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="Such as cart:leaf=30. Else a search chooses.")] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(help="Ask for differential privacy. There is no search; the audit is advice."),
    ] = None,
    max_risk: Annotated[float, typer.Option(help="The limit on each attack's risk.")] = MAX_RISK,
    most_members: MostMembersOption = None,
    budget: Annotated[float, typer.Option(help="Seconds for the search and the audit.")] = DEFAULT_BUDGET,
    rows: Annotated[int | None, typer.Option(help="Rows to release. Else as many as the table has.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Write the release even if its audit does not pass.")
    ] = False,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="After a holdout audit, make the release again from every row.")
    ] = False,
    reaudit: Annotated[
        bool, typer.Option("--reaudit", help="Keep the table and the release in the home, for weekly audits.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="The report to write. Else beside the release.")] = None,
    person: OnePersonOption = None,
    hierarchies: HierarchiesOption = None,
    drop: DropOption = "",
    seed: Annotated[int | None, typer.Option(min=0, help="For tests. Else the randomness is secret.")] = None,
    timeout: Annotated[
        float, typer.Option(min=1, help="Seconds after which a synthesizer is stopped.")
    ] = 3600,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
    allow: AllowOption = None,
    holdout: Annotated[
        bool, typer.Option("--holdout", help="Audit one file on a holdout, in place of many releases.")
    ] = False,
    second_opinion: SecondOpinionOption = False,
    analysis: AnalysisOption = None,
    sequence: SequenceOption = None,
    weight: WeightOption = None,
    purpose: PurposeOption = None,
    recipient: RecipientOption = None,
    *,
    reading: Reading,
) -> None:
    """Write a release of a table, if its audit passes, and a report. Exit 1 if it does not."""
    outcome = privgrain.protect(
        file,
        out,
        target=target,
        analyses=analysis,
        config=config,
        epsilon=epsilon,
        qi=qi,
        sensitive=sensitive,
        person=person,
        sequence=sequence,
        weight=weight,
        drop=drop,
        allow=allow,
        max_risk=max_risk,
        budget=budget,
        rows=rows,
        force=force,
        holdout=holdout,
        all_rows=all_rows,
        reaudit=reaudit,
        second_opinion=second_opinion,
        most_members=most_members,
        report=report,
        purpose=purpose,
        recipient=recipient,
        hierarchies=hierarchies,
        seed=seed,
        timeout=timeout,
        device=device,
        threads=threads,
        home=home,
        progress=note,
        **reading,
    )
    if as_json:
        print(json.dumps(outcome.to_dict(), indent=2, allow_nan=False))
    else:
        show_protection(outcome)
    if outcome.guarantee and not outcome.passed:
        note("The audit did not pass. Under differential privacy it is advice, and the release was written.")
    elif not outcome.passed:
        written = (
            "The release was written, as --force asks." if outcome.release else "No release was written."
        )
        note(f"The audit did not pass. {written}", *outcome.advice)
        raise typer.Exit(0 if outcome.release else NOT_SHOWN_SAFE)


def show_protection(outcome: "Protection") -> None:
    if outcome.audit:
        say(f"{outcome.config}, of {len(outcome.trials)} tried." if outcome.trials else f"{outcome.config}")
        show_audit(outcome.audit, outcome.qualifications)
        say(f"\n{outcome.provenance}")
    if outcome.score is not None and outcome.score_original is not None:
        measure = "R²" if outcome.measure == "r2" else "AUC"
        say(
            f'{measure} for "{outcome.target}": {outcome.score:.3f}; '
            f"from the real rows, {outcome.score_original:.3f}."
        )
    show_usefulness(outcome.usefulness)
    if outcome.guarantee:
        say("\n" + "\n".join(outcome.guarantee.statements) + "\n")
    if outcome.release:
        real = "all real, and blurred" if outcome.recoded else f"{outcome.kept_rows:,} kept from the original"
        say(f"Release: {outcome.release} ({outcome.rows:,} rows, {real})")
        say(f"SHA-256: {outcome.sha256}")
        say(f"Data sheet: {outcome.data_sheet} (for the recipient)")
    if outcome.recipe:
        say(f"Recipe: {outcome.recipe} (for `privgrain anonymize --recipe`)")
    say(f"Report: {outcome.report}")
