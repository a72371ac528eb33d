"""Objects that a worker is sent anew for each piece of work, and whose costly parts it computes once."""

import uuid
from dataclasses import dataclass, field, fields
from typing import Any, Self, cast

_latest: dict[str, "Remembered"] = {}


@dataclass(frozen=True, eq=False)
class Remembered:
    token: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)

    def remembered(self) -> Self:
        """The first copy that this process was sent, with what it has cached."""
        if self.token not in _latest:
            _latest.clear()
            _latest[self.token] = self
        return cast(Self, _latest[self.token])

    def __getstate__(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self)}
