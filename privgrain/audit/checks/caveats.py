"""What keeps a release from passing though no attack succeeded, and what the audit did not look at."""

from collections.abc import Sequence

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.column_matching import ColumnMatch, unreadable
from privgrain.audit.align.duplicate_rows import recorded_twice
from privgrain.audit.align.people import People, counts_rows, has_repeats, repeating_identifiers
from privgrain.audit.align.rounding import within_rounding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.checks.close_matches import CloseMatches
from privgrain.audit.checks.repeated_rows import RepeatedRows
from privgrain.audit.checks.repeated_values import RepeatedValues
from privgrain.audit.result import Repetition
from privgrain.audit.settings import Settings
from privgrain.errors import listing
from privgrain.table.style import Kind
from privgrain.table.table import Table


def doubts(
    match: ColumnMatch, alignments: Sequence[AlignedColumn], people: People, settings: Settings
) -> list[str]:
    found = list(match.doubts)
    if match.release.unread:
        found.append(
            f"The release also holds {'; '.join(match.release.unread)}. That was not read, and could hold "
            "anything. Remove it, or save the table alone as CSV, and audit that file."
        )
    if settings.person is None and (repeating := repeating_identifiers(people.table)):
        found.append(
            f"The identifier {listing(repeating)} repeats, so a person may have several rows, in the control "
            "too. Split and audit with --person; or with --drop, if it does not name people."
        )
    found += people.doubts(match.release.names)
    if alignments and recorded_twice(alignments, people):
        found.append(
            "Most real rows occur more than once, though they are too detailed to be different people's. "
            "Remove the repeats, or name the person with --person; then split and make the release again."
        )
    if text := [p.name for p in alignments if p.kind is Kind.TEXT and p.exact.any()]:
        found.append(
            f"The release has free text in {listing(text)}, which can name or describe people in ways that "
            "no attack here can read. Remove it from the release."
        )
    if unread := [p.name for p in alignments if p.name not in text and unreadable(within_rounding(p))]:
        found.append(
            f"Many cells of {listing(unread)} are unlike any value of the original, so the attacks may have "
            "missed what they say. Explain group names with --hierarchies, and use the original's labels "
            "and units."
        )
    return found


def borrowed_identifiers(match: ColumnMatch, values: Sequence[RepeatedValues]) -> list[str]:
    """Doubts about released identifiers that are real, though as often the control's as members'."""
    names = [
        found.column
        for found in values
        if found.kind == Kind.IDENTIFIER and not found.leak and not counts_rows(match.release[found.column])
    ]
    reason = (
        f"{listing(names)} holds identifiers of real people, of the control too. Remove it from the release."
    )
    return [reason] if names else []


def unfollowed(release: Table, settings: Settings) -> list[str]:
    """A warning if the release says whose its rows are, and their order is unknown."""
    if settings.sequence or settings.person is None or settings.person not in release:
        return []
    warning = (
        f'Released rows that share "{settings.person}" were attacked in no order, and in their order they '
        "can give more away. Give --sequence with the column that orders them."
    )
    column = release[settings.person]
    return [warning] if column.is_exact.all() and has_repeats(column) else []


def warnings(rows: RepeatedRows, values: Sequence[RepeatedValues], pointed: CloseMatches | None) -> list[str]:
    found = []
    if rows.control_share is not None and rows.excess_low > 0:
        found.append(
            f"The release repeats {rows.share:.1%} of the original's rows, where chance gives "
            f"{rows.control_share:.1%}. Whoever knows enough of those people can find them."
        )
    if pointed is not None and pointed.glaring and not pointed.count:
        found.append(
            f"Released rows match {pointed.glaring} of the people far more closely than real people match "
            "each other. So few can be duplicated records; find out how they got there."
        )
    for kind, what in (("extreme", "the highest or lowest value"), ("category", "a category")):
        if columns := [v.column for v in values if v.kind == kind and not v.leak]:
            found.append(f"In {listing(columns)} the release shows {what} that one person alone holds.")
    return found


def not_tested(
    match: ColumnMatch,
    context: AttackContext,
    everyone: People,
    identifiers: set[str],
    repetition: Repetition | None,
) -> list[str]:
    found = []
    if context.settings.qi is not None:
        found.append("An attacker who knows more of a person than the quasi-identifiers.")
    if context.settings.sensitive is not None:
        found.append(f"Guessing any column but {listing(context.settings.sensitive)}.")
    if context.settings.target is None:
        found.append("Whether the people of one class are exposed, since no target was named.")
    if absent := [name for name in everyone.table.names if name not in match.release]:
        found.append(f"Columns that the release leaves out: {listing(absent)}.")
    if kept := [*(n for n in match.release.names if n in identifiers), *match.unmatched_identifiers]:
        found.append(f"Whether the identifiers in {listing(kept)} can be traced back, as hashes often can.")
    left_out = repetition.exposure.left_out if repetition and repetition.exposure else 0
    if repetition is None:
        found.append("Each person's own risk, which takes many releases to measure.")
    else:
        found.append("What the choice of the configuration, and of the people to leave out, gives away.")
    if (attacked := repetition.people if repetition else len(context.people)) < len(everyone) - left_out:
        found.append(
            f"The attacks ran on a random {attacked:,} of the {len(everyone):,} people. "
            "Repeated rows and values were looked for among all of them."
        )
    return [
        *found,
        "An attacker who has the program that made the release, its settings or its seed.",
        "Combining this release with another one of the same people.",
        "What the order or numbering of the rows, the file's name or its author's give away.",
        "Facts about whole groups, which hold for people outside the original too.",
        "Whether the release was really made from this original, and from no other rows.",
    ]
