"""What asking costs, and the cap on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from privgrain.errors import InputError
from privgrain.llm.settings import LlmSettings, variable


@dataclass(frozen=True)
class Cost:
    requests: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.requests + other.requests,
            self.prompt_tokens + other.prompt_tokens,
            self.reply_tokens + other.reply_tokens,
        )

    def __str__(self) -> str:
        return f"{self.requests:,} requests and {self.tokens:,} tokens"

    def exceeds(self, settings: LlmSettings) -> bool:
        return self.requests > settings.max_requests or self.tokens > settings.max_tokens


@dataclass
class SpendingCap:
    settings: LlmSettings
    earlier: Cost = field(default_factory=Cost)
    """What other steps under the same cap have spent."""
    spent: Cost = field(default_factory=Cost)
    _held: list[Cost] = field(default_factory=list)
    _turn: threading.Condition = field(default_factory=threading.Condition)

    @contextmanager
    def holding(self, most: Cost) -> Iterator[None]:
        """Set aside the most that a request may cost, so that requests side by side cannot pass the cap."""
        with self._turn:
            while sum(self._held, self.earlier + self.spent + most).exceeds(self.settings):
                if not self._held:
                    raise InputError(
                        f"The cap stopped the run after {self.earlier + self.spent}. Answers so far are "
                        f"kept: run again to go on, or raise {variable('max_requests')} "
                        f"({self.settings.max_requests:,}) or {variable('max_tokens')} "
                        f"({self.settings.max_tokens:,})."
                    )
                self._turn.wait()
            self._held.append(most)
        try:
            yield
        finally:
            with self._turn:
                self._held.remove(most)
                self._turn.notify_all()

    def charge(self, cost: Cost) -> None:
        with self._turn:
            self.spent += cost
