"""Does an attack that the audit does not know beat the bound that the audit reports?

    python -m benchmarks.bounds DATA [--results benchmarks/results]

Half of each table in DATA's `corpus/` and `people/` is synthesized, and the other half is the control. The
audit is not told the target, which the attack is.
"""

import argparse
import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks import density_attack
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from benchmarks.samples import index, sampled
from privgrain.audit.auditor import Auditor
from privgrain.evaluate.splits import control_split
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable

MOST_PEOPLE = 4000
# The tables on which the copula leaks most, or on which a tree does. The others get the copula.
FIRST = {
    **dict.fromkeys(["mfeat_karhunen", "mfeat_fourier", "ozone_level_8hr"], "gaussian_copula"),
    "attrition": "cart",
    **dict.fromkeys(["churn", "credit_data"], "gaussian_copula"),
}
OTHERS = "gaussian_copula:labels=own"


def attacked(data: Path, table: str, config: str) -> dict[str, Any]:
    intake = sampled(data, table, MOST_PEOPLE)
    members, control = control_split(intake.table, 0.5)
    release = publishable(replace(intake.request(), table=members), Config.parse(config)).table
    audit = Auditor(members, control).audit(release)
    membership = audit.attack("membership")
    return {
        "members": len(members),
        "columns": len(members.columns),
        "verdict": audit.verdict.value,
        "risk": membership.risk,
        "bound": membership.high,
        "attack": density_attack.advantage(
            release.to_frame(), members.to_frame(), control.to_frame(), intake.target or ""
        ),
        "standard_error": math.sqrt(0.25 / len(members) + 0.25 / len(control)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"))
    arguments = parser.parse_args()
    configs = FIRST | {name: OTHERS for name in index(arguments.data).index if name not in FIRST}
    cases = [{"table": table, "config": config} for table, config in configs.items()]
    with threadpool_limits(1):
        rows = measured(arguments.results / "bounds.csv", cases, partial(attacked, arguments.data))
    print(markdown(rows[: len(FIRST)].set_index("table")))
    gaps = rows["attack"] - rows["bound"]
    print(f"\nThe attack is over the bound on {(gaps > 0).sum()} of {len(rows)} tables.")
    print(f"It comes nearest on {rows['table'][gaps.idxmax()]}: {gaps.max():+.3f}.")


if __name__ == "__main__":
    main()
