"""GMM-HMMs trained by Kaldi: final.mdl, and the files beside it that say how features are made."""

import io
import math
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cr.asr.frontend import Frontend, delta_matrix
from cr.asr.gmm import Gmm
from cr.errors import CrError
from cr.io.archive import read_entry
from cr.io.options import parse_options, split_option
from cr.io.streams import read_exactly
from cr.io.text import read_lines

MAX_PARAMETERS = 1 << 28
MAX_CONTEXT = 32


@dataclass(frozen=True)
class KaldiModel:
    gmm: Gmm
    transition_pdfs: np.ndarray  # (transition ids + 1,) the pdf of each; ids count from 1


@dataclass(frozen=True)
class _Cmvn:
    norm_means: bool = True
    norm_vars: bool = False


@dataclass(frozen=True)
class _Splice:
    left_context: int = 4
    right_context: int = 4


@dataclass(frozen=True)
class _Deltas:
    delta_order: int = 2
    delta_window: int = 2


class _Reader:
    """Kaldi's binary tokens, numbers and arrays. What does not fit is a ValueError."""

    def __init__(self, path: Path) -> None:
        self._stream, self._path = io.BytesIO(path.read_bytes()), path

    def take(self, size: int) -> bytes:
        return read_exactly(self._stream, size, self._path)

    def token(self, *allowed: str) -> str:
        text = ""
        while (byte := self.take(1)) != b" " and len(text) < 32:
            text += byte.decode()
        if text not in allowed:
            raise ValueError(text)
        return text

    def integer(self) -> int:
        size, value = struct.unpack("<bi", self.take(5))
        if size != 4:
            raise ValueError(size)
        return value

    def integers(self) -> np.ndarray:
        return np.frombuffer(self.take(4 * self.integer()), "<i4")

    def array(self) -> np.ndarray:
        kind = self.token("FV", "FM", "DV", "DM")
        shape, item = [self.integer() for _ in range(1 + (kind[1] == "M"))], np.dtype(kind[0].lower())
        return np.frombuffer(self.take(math.prod(shape) * item.itemsize), item).reshape(shape)


def _transition_pdfs(reader: _Reader) -> np.ndarray:
    reader.token("<TransitionModel>")
    reader.token("<Topology>")
    _, entry_of_phone, count = reader.integers(), reader.integers(), reader.integer()
    own_loop_pdfs = count == -1
    entries: list[list[list[int]]] = []  # the states that each state of each kind of phone leads to
    for _ in range(reader.integer() if own_loop_pdfs else count):
        entries.append([])
        for _ in range(reader.integer()):
            reader.take(5 * (1 + own_loop_pdfs))  # pdf classes
            entries[-1].append([(reader.integer(), reader.take(5))[0] for _ in range(reader.integer())])
    reader.token("</Topology>")
    kind = reader.token("<Triples>", "<Tuples>")
    pdfs = [0]
    for _ in range(reader.integer()):
        phone, state, forward = reader.integer(), reader.integer(), reader.integer()
        loop = reader.integer() if kind == "<Tuples>" else forward
        pdfs += [loop if target == state else forward for target in entries[entry_of_phone[phone]][state]]
    reader.token("</Triples>", "</Tuples>")
    reader.token("<LogProbs>")
    reader.array()
    reader.token("</LogProbs>")
    reader.token("</TransitionModel>")
    return np.array(pdfs)


def _mixture(reader: _Reader) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One pdf's weights, means and variances."""
    arrays = {}
    reader.token("<DiagGMM>")
    while (name := reader.token("<GCONSTS>", "<WEIGHTS>", "<MEANS_INVVARS>", "<INV_VARS>", "</DiagGMM>"))[1] != "/":
        arrays[name] = reader.array()
    if not (
        (arrays["<INV_VARS>"] > 0).all() and all(np.isfinite(a).all() for n, a in arrays.items() if n != "<GCONSTS>")
    ):
        raise ValueError
    return arrays["<WEIGHTS>"], arrays["<MEANS_INVVARS>"] / arrays["<INV_VARS>"], 1 / arrays["<INV_VARS>"]


def read_kaldi_model(path: Path) -> KaldiModel:
    reader = _Reader(path)
    if reader.take(2) != b"\0B":
        raise CrError(f"{path}: is not a binary Kaldi model; `gmm-copy --binary=true` converts a text one")
    try:
        transition_pdfs = _transition_pdfs(reader)
        _, dimensions, _ = reader.token("<DIMENSION>"), reader.integer(), reader.token("<NUMPDFS>")
        mixtures = [_mixture(reader) for _ in range(reader.integer())]
        shape = len(mixtures), max(len(weights) for weights, _, _ in mixtures), dimensions
        if math.prod(shape) > MAX_PARAMETERS or not 0 <= transition_pdfs.min() <= transition_pdfs.max() < shape[0]:
            raise ValueError
        gmm = Gmm(np.zeros(shape[:2], np.float32), np.zeros(shape, np.float32), np.ones(shape, np.float32))
        for pdf, (weights, means, variances) in enumerate(mixtures):
            used = pdf, slice(len(weights))
            gmm.weights[used], gmm.means[used], gmm.variances[used] = weights, means, variances
    except (ValueError, LookupError) as error:
        raise CrError(f"{path}: is damaged, or is not a Kaldi GMM-HMM") from error
    return KaldiModel(gmm, transition_pdfs)


def _options[Options](cls: type[Options], path: Path) -> Options:
    """From a file such as cmvn_opts, which holds a program's arguments and may be absent."""
    words = [word for _, line in read_lines(path) for word in line.split()] if path.exists() else []
    return parse_options(cls, dict(split_option(word, path) for word in words), path)


def read_kaldi_frontend(folder: Path, cepstra: int, dimensions: int) -> Frontend:
    """As steps/decode.sh: per-speaker CMVN, then splicing and final.mat if there is one, or else deltas."""
    cmvn = _options(_Cmvn, folder / "cmvn_opts")
    if (folder / "final.mat").exists():
        splice = _options(_Splice, folder / "splice_opts")
        matrix, left, right = (
            read_entry(str(folder.absolute() / "final.mat")),
            splice.left_context,
            splice.right_context,
        )
    else:
        deltas = _options(_Deltas, folder / "delta_opts")
        left = right = deltas.delta_order * deltas.delta_window
        if not (deltas.delta_order >= 0 and deltas.delta_window >= 1 and left <= MAX_CONTEXT):
            raise CrError(f"{folder / 'delta_opts'}: the order times the window must lie between 0 and {MAX_CONTEXT}")
        matrix = delta_matrix(cepstra, deltas.delta_order, deltas.delta_window)
    width = cepstra * (left + 1 + right)
    if min(left, right) < 0 or matrix.shape not in ((dimensions, width), (dimensions, width + 1)):
        raise CrError(
            f"{folder}: its transform is {' by '.join(map(str, matrix.shape))}, but the model takes {dimensions} "
            f"dimensions and {left + 1 + right} frames of {cepstra} MFCCs make {width}; check --mfcc-config"
        )
    return Frontend(
        matrix.astype(float), left, right, cmvn.norm_means, cmvn.norm_vars, norm_first=True, per_speaker=True
    )
