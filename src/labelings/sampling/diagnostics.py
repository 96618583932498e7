"""Split R-hat and effective sample size, after Gelman and others, Bayesian Data Analysis."""

import numpy as np


def diagnose(traces: np.ndarray) -> tuple[float, float]:
    """The least effective size and greatest R-hat of `traces[chain, time, statistic]`.

    Both are NaN if the chains are too short to tell or nothing ever varied.
    """
    length = traces.shape[1] // 2
    varies = np.ptp(traces, axis=(0, 1)) > 1e-9
    if length < 2 or not varies.any():
        return np.nan, np.nan
    halves = np.concatenate([traces[:, :length], traces[:, -length:]])[:, :, varies]
    means = halves.mean(axis=1, keepdims=True)
    spectrum = np.fft.rfft(halves - means, 2 * length, axis=1)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2, axis=1)[:, :length].mean(axis=0) / length
    within = covariance[0] * length / (length - 1)
    pooled = covariance[0] + means[:, 0].var(axis=0, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat = np.nanmax(np.sqrt(pooled / within))
        correlation = np.nan_to_num(1 - (within - covariance) / pooled)
    correlation[0] = 1
    # Geyer's rule: sum the correlations in pairs, for as long as the pairs are positive and fall.
    pairs = correlation[0 : length - 1 : 2] + correlation[1:length:2]
    time = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum(axis=0) - 1
    return float(len(halves) * length / max(time.max(), 1)), float(r_hat)
