"""Random draws that depend on the seed and on what they are for, never on the order of work."""

import hashlib
import json

import numpy as np


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    digest = hashlib.sha256(json.dumps([int(seed), *purpose]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "big"))
