"""Times the Python peers of one workload, from file to fit, and prints JSON: the seconds and log-likelihood of each.

usage: python time_model_peers.py CSV WORKLOAD THREAD_COUNT
scikit-learn is timed without standard errors, which favors it.
"""

import json
import sys
import time
import warnings
from functools import partial
from typing import Callable

import numpy as np
import polars as pl
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from workloads import Array


def fit_multinomial(solver: str, x: Array, y: pl.Series) -> float:
    codes = y.cast(pl.Categorical).to_physical().to_numpy()
    model = LogisticRegression(C=np.inf, solver=solver, tol=1e-6, max_iter=1000).fit(x, codes)
    return float(-log_loss(codes, model.predict_proba(x), normalize=False))


def fit_negative_binomial(x: Array, y: pl.Series) -> float:
    return float(sm.NegativeBinomial(y.to_numpy(), sm.add_constant(x)).fit(disp=0, maxiter=200).llf)


def fit_zero_inflated(x: Array, y: pl.Series) -> float:
    design = sm.add_constant(x)
    return float(sm.ZeroInflatedPoisson(y.to_numpy(), design, exog_infl=design).fit(disp=0, maxiter=200).llf)


def time_peer(fit: Callable[[Array, pl.Series], float]) -> dict[str, float]:
    durations: list[float] = []
    while len(durations) < 3 and sum(durations) < 5:
        start = time.perf_counter()
        table = pl.read_csv(sys.argv[1])
        criterion = fit(scale(table.drop("y").to_numpy()), table["y"])
        durations.append(time.perf_counter() - start)
    return {"seconds": min(durations), "criterion": criterion}


PEERS: dict[str, dict[str, Callable[[Array, pl.Series], float]]] = {
    "multinomial": {f"scikit-learn {solver}": partial(fit_multinomial, solver)
                    for solver in ("newton-cholesky", "lbfgs")},
    "negative-binomial": {"statsmodels": fit_negative_binomial},
    "zero-inflated": {"statsmodels": fit_zero_inflated},
}
warnings.simplefilter("ignore")
print(json.dumps({name: time_peer(fit) for name, fit in PEERS[sys.argv[2]].items()}))
