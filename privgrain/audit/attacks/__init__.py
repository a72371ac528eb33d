"""The attacks. Each is run on the original's members and on the control, and judged by the difference."""

from functools import partial
from typing import NoReturn

from privgrain.audit.attacks.base import Attack, CannotRun
from privgrain.parts import Registry, instance_of, part


def _cannot_run(fault: str) -> Attack:
    """An attack that was installed and cannot be loaded stays in every audit, and so prevents a pass."""

    def refuse(_: object) -> NoReturn:
        raise CannotRun(fault)

    return Attack("A plug-in that cannot be used", fault, refuse, refuse, refuse)


ATTACKS: Registry[Attack] = Registry(
    "attack",
    {
        "linkability": part("audit.attacks.linkability:ATTACK"),
        "singling_out": part("audit.attacks.singling_out:ATTACK"),
        "inference": part("audit.attacks.inference:ATTACK"),
        "membership": part("audit.attacks.membership:ATTACK"),
    },
    partial(instance_of, Attack),
    _cannot_run,
)
