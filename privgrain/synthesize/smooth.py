"""Sequential smooth models: each column is matched, in turn, on those drawn before it."""

import numpy as np

from privgrain.synthesize.chain import Chain, Variables
from privgrain.synthesize.donors import drawing_order
from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
)
from privgrain.synthesize.relabelling import LABELS, relabelled
from privgrain.table.column import Codes


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random = request.random("smooth")
    flat = Flat.of(request.table.take(sources), random)
    chain = Chain.fit(Variables.of(flat), drawing_order(flat, request.target), settings, random)
    made = np.nan_to_num(chain.draw(np.empty((rows, 0)), random))
    return Synthetic(relabelled(flat.restore(made), flat.table, request, settings))


SYNTHESIZER = Synthesizer(
    "Sparse regressions and small trees, then calibration. Fewer moments and a smaller alpha are safer.",
    make,
    {
        "alpha": Setting(0.1, 1e-9, 100),
        "leaf": Setting(20, 1),
        "labels": LABELS,
        "moments": Setting(0.05, 0, 1),
    },
    [
        *grid(moments=(0.05, 0.15)),
        *grid(labels=("own",)),
        *grid(alpha=(0.01,), moments=(0.02,)),
        *grid(alpha=(0.001,), moments=(0,), labels=("own",)),
        *grid(alpha=(0.01,), share=(0.5,)),
        *grid(alpha=(0.01,), share=(0.25,), labels=("own",)),
    ],
    version="2",
    sequences=True,
)
