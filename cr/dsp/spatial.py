"""Clustering time-frequency points by direction, and a beamformer from the clusters. Neither knows the array's shape.

Spectra are (bins, frames, channels) and complex. A mask is (bins, frames): from 0 for noise to 1 for speech.
"""

import numpy as np

from cr.dsp.stft import power

ROUNDS = 3  # of expectation-maximisation
SUREST = 0.999  # of the mask, as a prior
LOADING = 1e-4  # the share of its trace that is added to the diagonal of a covariance, so that it can be inverted


def _loaded(covariances: np.ndarray) -> np.ndarray:
    """(..., channels, channels) in double precision, with a trace near 1."""
    trace = np.trace(covariances, axis1=-2, axis2=-1).real.astype(float)[..., None, None]
    return covariances / (trace + 1e-300) + LOADING * np.eye(covariances.shape[-1])


def cluster(spectra: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A better mask: the probability that each point comes from where the speech does.

    At each frequency, the directions of the points are a mixture of two complex angular central Gaussians (Ito, Araki
    and Nakatani, 2016). `mask` is each point's prior, which also settles which of the two is the speech.
    """
    bins, frames, channels = spectra.shape
    directions = (spectra / np.sqrt(power(spectra).sum(2, keepdims=True) + 1e-30)).astype(np.complex64)
    outer = (directions[..., :, None] * directions[..., None, :].conj()).reshape(bins, frames, -1).view(np.float32)
    posterior = np.clip(mask, 1 - SUREST, SUREST).astype(np.float32)
    odds, distances = (1 - posterior) / posterior, np.float32(1)
    for _ in range(ROUNDS):
        weights = np.stack([posterior, 1 - posterior], 1) / distances
        shapes = _loaded((weights @ outer).view(np.complex64).reshape(bins, 2, channels, channels))
        inverses = np.linalg.inv(shapes).astype(np.complex64).reshape(bins, 2, -1).view(np.float32)
        distances = np.maximum(inverses @ outer.transpose(0, 2, 1), 0.5)  # only a silent point is under 1
        surprise = channels * np.log(distances) + np.linalg.slogdet(shapes)[1].astype(np.float32)[..., None]
        posterior = 1 / (1 + odds * np.exp(np.clip(surprise[:, 0] - surprise[:, 1], -30, 30)))
    return posterior


def beam_weights(spectra: np.ndarray, mask: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(bins, channels) weights, for `spectra @ weights`, that give the highest ratio of speech to noise.

    Their gain and phase keep the speech as near as they can to what the (channels,) weights `reference` give.
    """
    conjugate = spectra.conj().transpose(0, 2, 1)
    speech, noise = (_loaded((conjugate * share[:, None]) @ spectra) for share in (mask, 1 - mask))
    whiten = np.linalg.inv(np.linalg.cholesky(noise))
    back = whiten.conj().transpose(0, 2, 1)
    best = back @ np.linalg.eigh(whiten @ speech @ back)[1][..., -1:]
    passed = best.conj().transpose(0, 2, 1) @ speech
    return (best * (passed @ reference[:, None]) / (passed @ best))[..., 0].astype(np.complex64)
