"""All that another package needs to add a method, a synthesizer or an attack. See docs/plugins.md.

It names each in an entry point, in the group `privgrain.methods`, `privgrain.synthesizers` or
`privgrain.attacks`. A method may also be any scikit-learn classifier, as a class or as an instance.
"""

from privgrain.audit.attacks.base import Attack, CannotRun, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import advantage, best_advantage
from privgrain.learn.methods import Method
from privgrain.prepare.base import Context, Prepared
from privgrain.synthesize.interface import Setting, SettingValues, SynthesisRequest, Synthesizer, Synthetic
from privgrain.table.column import Codes, Column
from privgrain.table.sets import WITHHELD
from privgrain.table.table import Table

__all__ = [
    "WITHHELD",
    "Attack",
    "AttackContext",
    "AttackScores",
    "CannotRun",
    "Codes",
    "Column",
    "Context",
    "Finding",
    "Method",
    "Prepared",
    "Setting",
    "SettingValues",
    "SynthesisRequest",
    "Synthesizer",
    "Synthetic",
    "Table",
    "Tally",
    "advantage",
    "best_advantage",
]
