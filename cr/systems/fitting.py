"""Training with checkpoints."""

import hashlib
import logging
from pathlib import Path

import numpy as np
import safetensors.torch

from cr.io.atomic import atomic_file
from cr.jobs.local import usable_cores
from cr.nn.feeding import Draw
from cr.nn.training import Trainer
from cr.systems.options import SystemOptions

log = logging.getLogger(__name__)


def fit(trainer: Trainer, draws: tuple[Draw, Draw], config: SystemOptions, folder: Path, *data: np.ndarray) -> None:
    """Train on the first draw and report on the second, going on from a checkpoint of the same settings and `data`.

    The network ends on the CPU.
    """
    digest = hashlib.sha256(repr(config).encode())
    for array in (*data, *(tensor.cpu().numpy() for tensor in trainer.network.state_dict().values())):
        digest.update(np.ascontiguousarray(array).data)
    checkpoint = folder / f"checkpoint-{digest.hexdigest()[:16]}.safetensors"
    if checkpoint.is_file():
        trainer.resume(safetensors.torch.load_file(checkpoint))
        log.info("resuming from step %d", trainer.done)
    for _ in trainer.run(*draws, usable_cores()):
        with atomic_file(checkpoint) as temporary:
            temporary.write_bytes(safetensors.torch.save(trainer.state()))
    for finished in folder.glob("checkpoint-*.safetensors"):
        finished.unlink()
    trainer.network.cpu()
