"""`audit`: attack a release that any tool made."""

import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from privgrain.audit.align.column_matching import match_columns
from privgrain.audit.anonymeter import second_opinion as anonymeter
from privgrain.audit.attacks import ATTACKS
from privgrain.audit.auditor import Auditor
from privgrain.audit.checks.labels import with_labels_unread
from privgrain.audit.checks.lone_stars import audit_both_readings
from privgrain.audit.defaults import MAX_RISK
from privgrain.audit.identifiers.identities import Identities
from privgrain.audit.result import Audit
from privgrain.audit.settings import Settings
from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.fidelity import fidelity
from privgrain.evaluate.usefulness import Usefulness, usefulness
from privgrain.evaluate.utility import Utility, utility
from privgrain.files import FilePath, check_output
from privgrain.io.digest import digest
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_like, read_table
from privgrain.io.schema import Schema
from privgrain.locations import Location
from privgrain.notes import warn
from privgrain.release.ledger import Ledger
from privgrain.report.audit_page import write_audit_page
from privgrain.report.handover import Handover, sha256_of
from privgrain.report.qualifications import REAL_ROWS, audit_qualifications
from privgrain.store.database import Database
from privgrain.store.home import Home
from privgrain.store.rows import AuditRow
from privgrain.table.assigning import with_asked_roles, with_roles
from privgrain.table.roles import Roles
from privgrain.table.sets import WITHHELD, Missing
from privgrain.table.table import ColumnNames, Table


@dataclass(frozen=True, repr=False)
class ReleaseAudit(Audit):
    """What `audit` returns: an `Audit`, and what was asked for beside it."""

    utility: Utility | None = None
    """Given a target."""
    report: Path | None = None
    record: AuditRow | None = None
    """Its row of the SQL table `audits`, given a home."""
    usefulness: Usefulness | None = None
    """Whether the release gives the original's answers."""
    sha256: str | None = None
    """Of the release's bytes, if it was given as a file."""
    qualifications: tuple[str, ...] = ()
    """What whoever signs for the release must know beside its verdict."""

    def to_dict(self) -> dict[str, Any]:
        """What `privgrain audit --json` prints."""
        found = Audit.to_dict(replace(self, usefulness=None))
        del found["record"]
        useful = self.usefulness and self.usefulness.to_dict()
        return found | {"report": self.report and str(self.report), "usefulness": useful}


def audit(
    release: TableSource,
    original: TableSource,
    control: TableSource | None = None,
    *,
    qi: ColumnNames | None = None,
    sensitive: ColumnNames | None = None,
    person: str | None = None,
    sequence: str | None = None,
    weight: str | None = None,
    target: str | None = None,
    analyses: str | Iterable[str] | None = None,
    drop: ColumnNames = (),
    allow: ColumnNames | None = None,
    max_risk: float = MAX_RISK,
    second_opinion: bool = False,
    quick: bool = False,
    most_members: int | None = None,
    report: FilePath | None = None,
    purpose: str | None = None,
    recipient: str | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
    home: FilePath | None = None,
) -> ReleaseAudit:
    """Attack a release that any tool made, and give the verdict pass, fail or inconclusive.

    Parameters
    ----------
    release : path, DataFrame or Table
        The table that is to be published.
    original : path, DataFrame or Table
        The real rows that it was made from.
    control : path, DataFrame or Table, optional
        Real rows that had no part in it; `split_table` sets them aside. Without them it cannot pass.
    qi : str or list of str, optional
        The quasi-identifiers: the columns that an attacker knows. By default any column.
    sensitive : str or list of str, optional
        The columns that an attacker tries to guess. By default each in turn.
    person : str, optional
        The column that names the person, if one has several rows.
    sequence : str, optional
        The column that orders a person's rows. The attacks then also see whole trajectories.
    weight : str, optional
        The column of survey weights. It is attacked like any other, and weighs analyses and fidelity.
    target : str, optional
        The column that users will predict. Each of its classes is checked apart, and utility is measured.
    analyses : str or list of str, optional
        Model formulas, such as ``"death ~ age + C(stage)"``, to fit to both tables and compare.
    drop : str or list of str
        Columns of the original to disregard. The release must lack them.
    allow : str or list of str, optional
        Columns that may be published though their values single people out.
    max_risk : float
        The limit on each attack's risk, between 0 and 1.
    second_opinion : bool
        Add Anonymeter's three risks, which have no part in the verdict.
    quick : bool
        Attack only a sample of the people. It can miss a small leak.
    most_members : int, optional
        How many people of a very large table to attack.
    report : path, optional
        An HTML report to write.
    purpose, recipient : str, optional
        What the release is for, and who gets it. Both are printed in the report.
    hierarchies, schema, read_options
        How to read the three tables. See `read_table`.
    seed : int
        Of the attacks' random draws.
    home : path, optional
        A home in which to record the verdict. By default nothing is recorded.

    Examples
    --------
    >>> original, control = privgrain.split_table(privgrain.example_table().head(1000))
    >>> found = privgrain.audit(original, original, control, qi="age,sex,site")
    >>> found.passed, found.reasons[0]
    (False, "The release is a copy of the original's rows.")
    """
    ATTACKS.rescan()
    if second_opinion:
        anonymeter.require_anonymeter()
    page = Path(report) if report else None
    if page:
        check_output(page, release, original, control, hierarchies, schema)
    elif purpose or recipient:
        raise InputError("The purpose and the recipient are printed in the report. Give it a file to write.")
    sha256 = _sha256(release)
    whole = read_table(original, hierarchies=hierarchies, schema=schema, options=read_options, outcome=target)
    whole = _called("the original", original, whole)
    reading = Schema.of(whole), hierarchies, schema, read_options
    held_out = None if control is None else _called("the control", control, read_like(control, *reading))
    released = _called("the release", release, read_like(release, *reading))
    if _sha256(release) != sha256:
        raise InputError(f"{released.source} changed while it was read. Audit it when it is finished.")
    if Location.of(released.source).table:
        # The database holds more than the table, and is not what will be published.
        sha256 = None
    released = with_labels_unread(_from_database(released, whole, held_out), whole, person)
    dropped = whole.resolve_list(drop)
    if published := [name for name in dropped if name in released]:
        raise InputError(
            f"{released.source} has {listing(published)}, and what is published cannot be left out of its "
            "audit. Remove it from the release, or from --drop."
        )
    real = with_asked_roles(whole, dropped, person, sequence, weight)
    held_out = None if held_out is None else with_roles(held_out, *astuple(real.roles))
    released = _with_roles_of(real, released)
    known, secret = (None if names is None else tuple(real.resolve_list(names)) for names in (qi, sensitive))
    allowed = tuple(real.resolve_list(allow))
    person = real.roles.person or person
    settings = Settings(
        known,
        secret,
        person,
        max_risk,
        seed,
        quick,
        most_members,
        allowed,
        target=target,
        sequence=real.roles.sequence,
        weight=real.roles.weight,
    )
    named = [Analysis.named(formula, real) for formula in Formula.parse_all(analyses, real)]

    found = audit_both_readings(Auditor(real, held_out, settings).audit, released)
    if second_opinion:
        found = replace(found, second_opinion=anonymeter.second_opinion(released, real, held_out, settings))
    learned = None if target is None else utility(released, real, held_out, target, seed)
    numbers = Identities.of(real, settings.settled, person).record_numbers
    described = real.drop([*numbers, *([] if person is None or real.roles.person else [person])])
    useful = usefulness(released, described, named, learned.prediction if learned else None, seed)
    name, record = Path(released.source).name, None
    matched = match_columns(released, real).release
    caveats = audit_qualifications(found, settings.resolved(real), matched.names)
    if generalized := _is_generalized(matched, real):
        caveats = (REAL_ROWS, *caveats)
    if page:
        likeness = fidelity(released, real, held_out, person=person, seed=seed)
        write_audit_page(
            page,
            found,
            likeness,
            learned,
            usefulness=useful,
            handover=Handover(name, sha256, purpose, recipient),
            qualifications=caveats,
            generalized=generalized,
        )
    if home is not None:
        ledger = Ledger.of_file(Home.open(home), whole)
        record = ledger.record_audit(f"{name} {digest(released)}", found, page, useful, caveats)
        Database(ledger.home).publish()
    return ReleaseAudit(
        **vars(found),
        utility=learned,
        report=page,
        record=record,
        usefulness=useful,
        sha256=sha256,
        qualifications=caveats,
    )


def _is_generalized(release: Table, real: Table) -> bool:
    """Whether it has ranges, groups or stars that the original lacks."""
    added = (cell for column in release for cell in set(column.sets) - set(real[column.name].sets))
    return any(cell == WITHHELD or not isinstance(cell, Missing) for cell in added)


def _sha256(release: TableSource) -> str | None:
    file = Location.of(release).file if isinstance(release, str | os.PathLike) else None
    return sha256_of(file) if file and file.is_file() else None


def _from_database(release: Table, original: Table, control: Table | None) -> Table:
    """One --table serves every database, so two of the three can be one table by mistake."""
    places = [Location.of(table.source) for table in (release, original, control) if table is not None]
    if twice := [place for place in places if place.table and places.count(place) > 1]:
        raise InputError(
            f"{twice[0].name}#{twice[0].table} is given twice. Name each table after its database, as in "
            "clinic.duckdb#original and clinic.duckdb#control."
        )
    if not (places[0].table and places[0].file):
        return release
    warn([f"{release.source} is audited as a table. Publish its rows, and not the file, which holds more."])
    # Nobody means to publish the file that holds the original.
    return replace(release, unread=()) if places[0].file == places[1].file else release


def _with_roles_of(real: Table, table: Table) -> Table:
    """A release is taken as it is. If its weights are absent or unusable, its rows count alike."""
    person, sequence, weight = (_own_name(table, name) for name in astuple(real.roles))
    if weight and not (np.all((weights := table[weight].numbers()) >= 0) and weights.any()):
        warn([f'{table.source}: "{weight}" is no usable weight in every row, so its rows are counted alike.'])
        weight = None
    table = with_roles(table, person)
    return replace(table, roles=Roles(person, person and sequence, weight))


def _own_name(table: Table, name: str | None) -> str | None:
    alike = (own for own in table.names if name and own.strip().casefold() == name.strip().casefold())
    return name if name in table else next(alike, None)


def _called(role: str, source: TableSource, table: Table) -> Table:
    """Three frames have no names, so messages tell them apart by their roles."""
    return table if isinstance(source, str | os.PathLike | Table) else replace(table, source=role)
