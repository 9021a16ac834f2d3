"""The array code alone, guided by a mask that is only roughly right."""

import numpy as np
import pytest

from cr.dsp.beamforming import beamform
from cr.dsp.spatial import LOADING, ROUNDS, SUREST, beam_weights, cluster


def complex_noise(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


def scene(channels, seed):
    """Speech in half the points and noise in the rest, each from its own direction, and a mask that errs on a third."""
    rng = np.random.default_rng(seed)
    truth = rng.random((5, 300)) < 0.5
    speech, noise = (
        (complex_noise(rng, 5, 300) * where)[..., None] * complex_noise(rng, 5, 1, channels)
        for where in (truth, ~truth)
    )
    mask = np.where(truth ^ (rng.random(truth.shape) < 0.3), 0.7, 0.3).astype(np.float32)
    return speech, noise + 0.02 * complex_noise(rng, *noise.shape), truth, mask


def slow_cluster(points, mask):
    """One bin, straight from the density."""
    points, channels = points / np.linalg.norm(points, axis=1, keepdims=True), points.shape[1]
    prior = np.clip([mask, 1 - mask], 1 - SUREST, SUREST).astype(float)
    posterior, distances = prior.copy(), np.ones_like(prior)
    for _ in range(ROUNDS):
        for k in range(2):
            shape = sum(w * np.outer(z, z.conj()) for w, z in zip(posterior[k] / distances[k], points, strict=True))
            shape = shape / np.trace(shape) + LOADING * np.eye(channels)
            distances[k] = [(z.conj() @ np.linalg.solve(shape, z)).real for z in points]
            posterior[k] = prior[k] / np.linalg.det(shape).real / distances[k] ** channels
        posterior /= posterior.sum(0)
    return posterior[0]


@pytest.mark.parametrize("channels", [2, 3, 8])
def test_clustering_follows_its_density(channels):
    speech, noise, _, mask = scene(channels, 0)
    spectra = speech + noise
    np.testing.assert_allclose(cluster(spectra, mask)[0], slow_cluster(spectra[0], mask[0]), atol=0.01)


@pytest.mark.parametrize("channels", [2, 4, 8])
@pytest.mark.parametrize("seed", range(3))
def test_clustering_mends_the_mask_and_the_beam_keeps_only_the_speech(channels, seed):
    speech, noise, truth, mask = scene(channels, seed)
    mended, mean = cluster(speech + noise, mask), np.ones(channels, np.float32)
    assert np.mean((mended > 0.5) == truth) > 0.85
    error = ((speech + noise) @ beam_weights(speech + noise, mended, mean)[..., None])[..., 0] - speech @ mean
    assert np.linalg.norm(error) < 0.5 * np.linalg.norm(noise @ mean)


@pytest.mark.parametrize("length", [0, 1, 999, 1000, 12000, 12001, 30011])
def test_the_cutting_of_a_recording_does_not_matter(length):
    shares = np.random.default_rng(length).standard_normal((length, 3), np.float32)

    def run(pieces):
        return np.concatenate([*beamform(pieces, 2000, lambda samples, anybody: samples * (samples > 1), 2000)])

    whole = run([shares])
    assert whole.shape == (length,) and whole.dtype == np.float32 and np.isfinite(whole).all()
    np.testing.assert_array_equal(run(np.array_split(shares, 13)), whole)


def test_an_endless_recording_is_read_only_a_little_ahead():
    rng, read = np.random.default_rng(0), []

    def seconds():
        while True:
            read.append(1)
            yield rng.standard_normal((2000, 2), np.float32)

    stream = beamform(seconds(), 2000, lambda samples, anybody: 0 * samples, 2000)
    written = sum(len(next(stream)) for _ in range(10)) / 2000
    assert len(read) - written <= 3
