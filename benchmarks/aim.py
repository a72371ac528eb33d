"""Run dpmm's AIM. `benchmarks.peers` calls this with another environment's python, which lacks privgrain.

python benchmarks/aim.py REAL.csv DOMAIN.json OUT.csv ITERATIONS
"""

import json
import sys
from pathlib import Path

import pandas as pd
from dpmm.pipelines import AIMPipeline


def main() -> None:
    source, domain_file, out, iterations = sys.argv[1:]
    domain = json.loads(Path(domain_file).read_text())
    labels = {name: "category" for name, declared in domain.items() if "categories" in declared}
    real = pd.read_csv(source, dtype=labels)
    # dpmm adds the ε of its binning to the model's.
    model = AIMPipeline(0.9, 1e-9, proc_epsilon=0.1, n_jobs=1, gen_kwargs={"n_iters": int(iterations)})
    model.fit(real, domain)
    model.generate(n_records=len(real)).to_csv(out, index=False)


if __name__ == "__main__":
    main()
