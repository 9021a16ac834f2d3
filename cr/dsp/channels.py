"""Mixing channels down to one."""

from collections.abc import Iterable

import numpy as np

OPPOSED = -0.5  # a channel that correlates with the loudest by less than this is taken to be wired in reverse
DEAD = 1e-5  # the power, against the loudest channel's, under which a channel is taken to be unplugged
MOST_CHANNELS = 64  # that can be restored together


def downmix_weights(blocks: Iterable[np.ndarray], channels: int) -> np.ndarray:
    """(channels,) weights that take the mean of a recording, which is given as (samples, channels) blocks.

    A channel of reversed polarity would cancel the others, so its weight is negative. The first keeps its polarity.
    A dead channel would lower the level, so it is not counted.
    """
    products, sums, count = np.zeros((channels, channels)), np.zeros(channels), 0
    for block in blocks:
        exact = block.astype(np.float64)
        products += exact.T @ exact
        sums += np.ones(len(exact)) @ exact
        count += len(exact)
    covariance = products - np.outer(sums, sums) / max(count, 1)
    power = np.maximum(covariance.diagonal(), 0)
    loudest = power.argmax()
    opposed = covariance[loudest] < OPPOSED * np.sqrt(power * power[loudest])
    opposed &= power > 1e-9 * products.diagonal()  # a constant has no polarity
    live = power >= DEAD * power[loudest] if power[loudest] > 1e-9 * products.max() else np.ones(channels, bool)
    return np.where(opposed == opposed[live.argmax()], 1, -1).astype(np.float32) / int(live.sum())


def mean_of(samples: np.ndarray) -> np.ndarray:
    """(samples,) the plain mean of (samples, channels). One channel is returned as it is."""
    return samples if samples.ndim == 1 else samples.mean(1)


def shares(samples: np.ndarray) -> np.ndarray:
    """(samples, channels) each channel's share of the mean: the rows add up to `downmix`. Mono gives (samples,)."""
    if samples.ndim == 1 or samples.shape[1] == 1:
        return np.ascontiguousarray(samples.reshape(-1))
    return samples * downmix_weights([samples], samples.shape[1])


def downmix(samples: np.ndarray) -> np.ndarray:
    """(samples,) float32 from (samples,) or (samples, channels). Values past full scale are kept."""
    if samples.ndim == 2:
        samples = samples @ downmix_weights([samples], samples.shape[1])
    return np.ascontiguousarray(samples, np.float32)
