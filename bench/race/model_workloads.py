"""The workloads that are timed from file to result. Each is a seeded table, the command's arguments and a goal."""

from dataclasses import dataclass
from typing import Callable

import numpy as np
from scipy.special import expit

from workloads import Array, Columns, Make, Respond, dense, draw_normal, logistic

DrawCodes = Callable[[np.random.Generator, int], list[Array]]


@dataclass(frozen=True)
class ModelWorkload:
    row_count: int
    make_columns: Make
    arguments: tuple[str, ...]  # The subcommand, the formula and the options.
    goal: float  # The peer's time over that of wilks.
    criterion_path: tuple[str | int, ...] = ("deviance",)  # The JSON value that must agree with the peer's.
    tolerance: float = 1e-7  # Relative.


def make_labels(prefix: str, codes: Array) -> Array:
    labels: Array = np.char.add(prefix, np.char.zfill(codes.astype(str), 5))
    return labels


def make_from_standardized(column_count: int, draw_response: Respond) -> Make:
    """Columns as those of `dense`. `draw_response` receives the matrix of their standardized values."""

    def make_columns(rng: np.random.Generator, row_count: int) -> Columns:
        columns = dense(column_count, lambda _, signal: signal)(rng, row_count)
        x = np.array(list(columns.values())[1:])
        return columns | {"y": draw_response(rng, (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True))}

    return make_columns


def draw_categories(rng: np.random.Generator, z: Array) -> Array:
    utilities = 0.2 * rng.standard_normal((5, len(z))) @ z + rng.gumbel(size=(5, z.shape[1]))
    return make_labels("c", utilities.argmax(axis=0))


def draw_zero_inflated_counts(rng: np.random.Generator, z: Array) -> Array:
    count_eta, zero_eta = 0.15 * rng.standard_normal((2, len(z))) @ z
    return np.asarray(rng.poisson(np.exp(count_eta + 1)) * rng.binomial(1, expit(0.7 - 2 * zero_eta)))


def draw_from_sparse_signal(rng: np.random.Generator, z: Array) -> Array:
    return draw_binary(rng, 0.5 * rng.standard_normal(20) @ z[::len(z) // 20])


def draw_ratings(rng: np.random.Generator, eta: Array) -> Array:
    return np.asarray(np.digitize(eta + rng.logistic(size=eta.size), (-2, -0.5, 0.5, 2)))


def draw_overdispersed_counts(rng: np.random.Generator, signal: Array) -> Array:
    return np.asarray(rng.poisson(np.exp(0.6 * signal + 1) * rng.gamma(1.5, 1 / 1.5, signal.size)))


def draw_frequent_counts(rng: np.random.Generator, eta: Array) -> Array:
    return np.asarray(rng.poisson(np.exp(eta + 1.5)))


def draw_binary(rng: np.random.Generator, eta: Array) -> Array:
    return np.asarray(rng.binomial(1, expit(eta)))


def draw_independent_codes(*level_counts: int) -> DrawCodes:
    return lambda rng, row_count: [rng.integers(count, size=row_count) for count in level_counts]


def draw_worker_and_firm_codes(rng: np.random.Generator, row_count: int) -> list[Array]:
    """Workers of 20 rows each. In 2% of its rows a worker is at one of the ten firms next to its usual one."""
    firm_count = 2000
    workers = np.arange(row_count) // 20
    shifts = rng.integers(-5, 6, size=row_count) * (rng.uniform(size=row_count) < 0.02)
    return [workers, (rng.integers(firm_count, size=row_count)[workers] + shifts) % firm_count]


def make_grouped(draw_codes: DrawCodes, draw_response: Respond) -> Make:
    """Five numeric columns, of which the first is correlated with the factors."""

    def make_columns(rng: np.random.Generator, row_count: int) -> Columns:
        factors = draw_codes(rng, row_count)
        effect = sum(rng.normal(0, 0.4, codes.max() + 1)[codes] for codes in factors)
        x = np.round(rng.standard_normal((5, row_count)), 5)
        x[0] = np.round(x[0] + effect, 5)
        return ({"y": draw_response(rng, 0.15 * x.sum(axis=0) + effect)} | {f"x{j}": x[j] for j in range(5)}
                | {f"f{j}": make_labels("g", codes) for j, codes in enumerate(factors)})

    return make_columns


def make_surface(rng: np.random.Generator, row_count: int) -> Columns:
    x = np.round(rng.uniform(0, 1, (4, row_count)), 6)
    group = rng.integers(3, size=row_count)
    eta = np.sin(5 * x[0]) * np.cos(4 * x[1]) + 0.6 * np.sin(2 * np.pi * x[2]) + np.sin((3 + group) * x[3]) - 0.5
    return {"y": draw_binary(rng, eta)} | {f"x{j}": x[j] for j in range(4)} | {"f0": make_labels("g", group)}


def make_path_arguments(lambda_min_ratio: str) -> tuple[str, ...]:
    return ("elastic-net", "y ~ .", "--family", "binomial", "--alpha", "0.9", "--lambda-count", "100", "--folds", "0",
            "--lambda-min-ratio", lambda_min_ratio)


NUMERIC_TERMS = "y ~ x0 + x1 + x2 + x3 + x4"
GLM = ("glm", "y ~ .", "--family")
LOG_LIKELIHOOD = ("log_likelihood",)
LAST_DEVIANCE = ("path", 99, "deviance")
MODEL_WORKLOADS = {
    "negative-binomial": ModelWorkload(
        1_000_000, dense(10, draw_overdispersed_counts), (*GLM, "negative-binomial"), 20, LOG_LIKELIHOOD),
    "large-factor": ModelWorkload(
        1_000_000, make_grouped(draw_independent_codes(5000), draw_frequent_counts), (*GLM, "poisson"), 8),
    "absorbed-poisson": ModelWorkload(
        1_000_000, make_grouped(draw_independent_codes(50_000, 2000), draw_frequent_counts),
        ("glm", f"{NUMERIC_TERMS} | f0 + f1", "--family", "poisson"), 8),
    "absorbed-ols": ModelWorkload(
        1_000_000, make_grouped(draw_independent_codes(50_000, 2000, 20), draw_normal),
        ("lm", f"{NUMERIC_TERMS} | f0 + f1 + f2"), 5),
    "poorly-connected": ModelWorkload(
        1_000_000, make_grouped(draw_worker_and_firm_codes, draw_normal), ("lm", f"{NUMERIC_TERMS} | f0 + f1"), 5,
        tolerance=1e-4),  # fixest's sum of squares is about 1e-5 higher.
    "multinomial": ModelWorkload(
        200_000, make_from_standardized(20, draw_categories), (*GLM, "multinomial"), 6, LOG_LIKELIHOOD, 1e-6),
    "ordinal": ModelWorkload(500_000, dense(15, draw_ratings), (*GLM, "ordinal"), 50, LOG_LIKELIHOOD),
    "zero-inflated": ModelWorkload(
        200_000, make_from_standardized(10, draw_zero_inflated_counts), (*GLM, "poisson", "--zero-inflation", "~ ."),
        50, LOG_LIKELIHOOD, 1e-6),
    "elastic-net-tall": ModelWorkload(
        100_000, dense(100, logistic, 0.8), make_path_arguments("0.001"), 10, LAST_DEVIANCE, 1e-4),
    "elastic-net-wide": ModelWorkload(
        1000, make_from_standardized(5000, draw_from_sparse_signal), make_path_arguments("0.05"), 3, LAST_DEVIANCE,
        1e-3),
    "tensor": ModelWorkload(
        200_000, make_surface, ("gam", 'y ~ te(x0, x1) + s(x2, bs = "cc") + f0 + s(x3, by = f0)', "--family",
                                "binomial"), 4, tolerance=1e-3),
    "random-effect": ModelWorkload(
        100_000, make_grouped(draw_independent_codes(2000), draw_binary),
        ("gam", f'{NUMERIC_TERMS} + s(f0, bs = "re")', "--family", "binomial"), 10, ("coefficients", 1, "estimate"),
        1e-2),
}
