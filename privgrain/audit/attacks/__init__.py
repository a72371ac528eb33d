"""The attacks. Each is run on the original's members and on the control, and judged by the difference."""

from privgrain.audit.attacks.base import Attack
from privgrain.parts import part

ATTACKS: dict[str, Attack] = {
    "linkability": part("audit.attacks.linkability:ATTACK"),
    "singling_out": part("audit.attacks.singling_out:ATTACK"),
    "inference": part("audit.attacks.inference:ATTACK"),
    "membership": part("audit.attacks.membership:ATTACK"),
}
