"""Telling a disk that takes no more from other failures, whichever library met it."""

import errno
import os

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite, DuckDB and Arrow give only words.
_WORDS = (*map(os.strerror, _NO_ROOM), "database or disk is full", "disk I/O error")


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if getattr(error, "errno", None) in _NO_ROOM or any(words in str(error) for words in _WORDS):
            return True
        error = error.__cause__ or error.__context__
    return False
