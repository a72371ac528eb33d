"""Finding the stored audit of a release."""

from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, ReleaseRow


def first_audit(home: Home, release: ReleaseRow) -> AuditRow | None:
    return Records(home).find(AuditRow, vars(release) | {"subject": release.release})
