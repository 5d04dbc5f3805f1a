"""Fitting, selecting and comparing models fairly, and what a comparison costs in shots."""

import itertools
import math

import numpy as np


def rmse(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the root mean squared error of the predictions."""
    return float(np.sqrt(np.mean(np.subtract(y_true, y_pred) ** 2)))


def r2(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return R²: 1 for perfect predictions, 0 for predicting the mean of y_true.

    y_true is not constant.
    """
    return float(1 - rmse(y_true, y_pred) ** 2 / np.var(y_true))


def ridge_fit(Phi: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Return the ridge weights for the feature matrix Phi, the intercept first.

    They minimise the sum of squared errors plus lam·‖w‖², where w leaves out the
    intercept. Phi has one row per sample and no column of ones.
    """
    # Centring takes the intercept out of the problem, and so out of the penalty.
    Phi_mean, y_mean = np.mean(Phi, axis=0), np.mean(y)
    p = len(Phi_mean)
    # The penalty is p more rows of least squares, which is more accurate than forming ΦᵀΦ.
    rows = np.vstack([Phi - Phi_mean, np.sqrt(lam) * np.eye(p)])
    w = np.linalg.lstsq(rows, np.append(y - y_mean, np.zeros(p)))[0]
    return np.append(y_mean - Phi_mean @ w, w)


def ridge_predict(Phi: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Return one prediction per row of Phi, from weights w that have the intercept first."""
    return w[0] + np.dot(Phi, w[1:])


def loo_rmse(Phi: np.ndarray, y: np.ndarray, lam: float) -> float:
    """Return the leave-one-out error of ridge regression with penalty lam > 0.

    Each row is predicted by a fit on all the others. The result is one RMSE over all
    those residuals.
    """
    m, p = np.shape(Phi)
    rows = np.block([[np.ones((m, 1)), np.asarray(Phi)], [np.zeros((p, 1)), lam**0.5 * np.eye(p)]])
    # With hat matrix H, leaving row i out turns its residual rᵢ into rᵢ/(1 − Hᵢᵢ). Subtracting
    # from 1 fails when the fit nearly interpolates, so get I − H = NNᵀ from what the fit misses.
    N = np.linalg.qr(rows, mode="complete").Q[:m, p + 1 :]
    residuals = N @ (N.T @ y) / np.sum(N**2, axis=1)
    return float(np.sqrt(np.mean(residuals**2)))


def fit_and_predict(
    Phi: np.ndarray, y: np.ndarray, n_train: int, lambdas: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return (lam, test_predictions). The first n_train rows train and the rest test.

    lam is the value in lambdas with the least leave-one-out error, and the predictions
    come from a ridge fit with it. The test labels must have no effect on either.
    """
    Phi_train, y_train = Phi[:n_train], y[:n_train]
    lam = min(lambdas, key=lambda lam: loo_rmse(Phi_train, y_train, lam))
    return float(lam), ridge_predict(Phi[n_train:], ridge_fit(Phi_train, y_train, lam))


def poly_features(Z: np.ndarray, degree: int) -> np.ndarray:
    """Return every monomial of degree 1 to degree in the columns of Z, one column each.

    There is no constant column, and the columns may come in any order.
    """
    monomials = [
        np.prod(factors, axis=0)
        for k in range(1, degree + 1)
        for factors in itertools.combinations_with_replacement(np.transpose(Z), k)
    ]
    return np.column_stack(monomials)


def bootstrap_rmse_ci(
    y_true: np.ndarray, y_pred: np.ndarray, B: int = 10000, seed: int = 0, alpha: float = 0.05
) -> tuple[float, float]:
    """Return (lo, hi), the percentile bootstrap interval of the RMSE at level 1 − alpha.

    It uses B resamples of the rows. The same seed gives the same result.
    """
    m = len(y_true)
    rows = np.random.default_rng(seed).integers(0, m, (B, m))
    squared = np.subtract(y_true, y_pred) ** 2
    lo, hi = np.quantile(np.sqrt(squared[rows].mean(axis=1)), [alpha / 2, 1 - alpha / 2])
    return float(lo), float(hi)


def paired_bootstrap_diff(
    y_true: np.ndarray,
    pred_a: np.ndarray,
    pred_b: np.ndarray,
    B: int = 10000,
    seed: int = 0,
    alpha: float = 0.05,
) -> tuple[float, float, float]:
    """Return (mean, lo, hi) of RMSE(a) − RMSE(b) over B resamples of the rows.

    Each resample scores both models on the same rows. (lo, hi) is the percentile
    interval at level 1 − alpha. The same seed gives the same result.
    """
    m = len(y_true)
    rows = np.random.default_rng(seed).integers(0, m, (B, m))
    squared_a = np.subtract(y_true, pred_a) ** 2
    squared_b = np.subtract(y_true, pred_b) ** 2
    diffs = np.sqrt(squared_a[rows].mean(axis=1)) - np.sqrt(squared_b[rows].mean(axis=1))
    lo, hi = np.quantile(diffs, [alpha / 2, 1 - alpha / 2])
    return float(diffs.mean()), float(lo), float(hi)


def verdict(lo: float, hi: float) -> str:
    """Name the better model, "a" or "b", from an interval for RMSE(a) − RMSE(b).

    Return "unresolved" if the interval allows a tie, even at one of its ends.
    """
    if hi < 0:
        return "a"
    if lo > 0:
        return "b"
    return "unresolved"


def shots_needed(variance: float, eps: float) -> int:
    """Return the fewest whole shots, at least 1, whose mean has standard error at most eps.

    variance is that of a single shot.
    """
    # The slack stops rounding from buying a shot: 0.81 / 0.03**2 is 900.0000000000001.
    return max(1, math.ceil(variance / eps**2 * (1 - 1e-15)))


def training_shots(n_params: int, steps: int, rows: int, shots: int) -> int:
    """Return the total shots to train n_params parameters by the parameter-shift rule.

    Each of the steps uses all the rows, and each circuit is run shots times.
    """
    return 2 * n_params * steps * rows * shots
