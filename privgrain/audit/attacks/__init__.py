"""The attacks. Each is run on the original's members and on the control, and judged by the difference."""

from privgrain.audit.attacks import inference, linkability, membership, singling_out
from privgrain.audit.attacks.base import Attack

ATTACKS: dict[str, Attack] = {
    "linkability": linkability.ATTACK,
    "singling_out": singling_out.ATTACK,
    "inference": inference.ATTACK,
    "membership": membership.ATTACK,
}
