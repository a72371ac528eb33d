"""Which audit a release gets: the repeated one, unless there is a reason for a holdout."""

from privgrain.audit.attacks import ATTACKS
from privgrain.release.options import ReleaseOptions
from privgrain.synthesize.config import Config

# Ten releases of a larger table take many minutes, and a fifth of its rows gives narrow bounds.
MOST_ROWS_TO_REPEAT = 50_000
FEWEST_TO_HOLD_OUT = 5_000


def holdout_reason(options: ReleaseOptions, rows: int, people: int | None = None) -> str | None:
    """The end of the sentence "This was a holdout audit, ...", or None for a repeated audit."""
    if options.holdout:
        return "as was asked"
    if options.reaudit:
        return "which can be done again later"
    if options.config and (reason := unrepeatable(options.config)):
        return reason
    if rows > MOST_ROWS_TO_REPEAT and (people or rows) > FEWEST_TO_HOLD_OUT:
        return "since the table is too large to release many times"
    if single := [name for name, attack in ATTACKS.items() if attack.score is None]:
        return f"since the attack {single[0]} judges one release at a time"
    return None


def unrepeatable(config: Config) -> str | None:
    if config.synthesizer.recodes or config.settings["replace"] == "risky":
        return f"since {config.name} publishes real rows"
    if config.synthesizer.slow:
        return f"since {config.name} is too slow to train many times"
    return None
