"""`cr train`: whatever of stages 1 to 4 a system needs, in one call."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from cr.errors import CrError
from cr.io.atomic import claim_dir
from cr.io.datadir import DataDir
from cr.io.datatools import combine
from cr.io.model import NETWORK, install_parts, lock_model
from cr.jobs.local import usable_cores
from cr.jobs.workers import parallel_map
from cr.nn.device import open_device
from cr.pipeline.align import align
from cr.pipeline.degrade import degrade_for_training
from cr.systems.interface import System, TrainingData
from cr.systems.options import CopyOptions
from cr.systems.screening import warn_if_noisy
from cr.systems.settings import Settings

log = logging.getLogger(__name__)

SOURCES = ("rirs", "noises", "degraded")  # what damaged copies are made from


def _check_inputs(system: type[System], data: TrainingData, for_alignment: dict[str, Path | None]) -> None:
    """Refuse a model that would be ignored. Unused data gets only a warning, so that one line can train any system."""
    for name in ("init", "twin"):
        if getattr(data, name) and name not in system.takes:
            raise CrError(f"{system.name} does not take --{name}")
    unused = [] if "mixed" in system.takes else [n for n in SOURCES if getattr(data, n) and n not in system.takes]
    if "alignment" not in system.takes:
        unused += [name for name, path in for_alignment.items() if path]
    elif any(for_alignment.values()) and not (data.clean.text or for_alignment["ctm"]):
        raise CrError(f"{data.clean.path}: has no `text`, which --lexicon and --lm need")
    if unused:
        log.warning("%s makes no use of --%s", system.name, ", --".join(unused))


def _make_copies(data: TrainingData, config: CopyOptions, folder: Path) -> DataDir:
    log.info("making damaged copies")
    jobs, seconds = min(usable_cores(), len(data.clean.ids)), data.clean.seconds()
    data.clean.save(clean := folder / "clean")  # with the ids and tables that the corpus's layout gave

    def damage(job: int) -> DataDir:
        share = folder / str(job)
        degrade_for_training(clean, share, config, data.rirs, data.noises, data.degraded, job, jobs, seconds)
        return DataDir.load(share)

    combine(list(parallel_map(damage, range(1, jobs + 1), jobs)), folder / "all")
    return DataDir.load(folder / "all")


def train(
    system: type[System],
    data: TrainingData,
    model_dir: Path,
    settings: Settings,
    device: str = "cpu",
    lexicon: Path | None = None,
    lm: Path | None = None,
    ctm: Path | None = None,
) -> None:
    """Align and damage the clean speech, if the system takes those and `data` lacks them, and then train.

    The work is done in `model_dir`/unfinished, where a rerun finds its checkpoint. An earlier model lasts to the end.
    """
    open_device(device)
    if data.mixed and "mixed" not in system.takes and "degraded" in system.takes:
        data = replace(data, degraded=[*data.degraded, data.mixed.path])
    config, work = settings.of(system), model_dir / "unfinished"
    _check_inputs(system, data, {"lexicon": lexicon, "lm": lm, "ctm": ctm})
    with lock_model(model_dir, system.name, wait=False):
        warn_if_noisy(data.clean)
        model = claim_dir(claim_dir(work) / "model")
        try:
            if "alignment" in system.takes and not data.alignment and (data.clean.text or ctm):
                align(data.clean, work / "ali", config.framing, lexicon, lm, ctm)
                data = replace(data, alignment=work / "ali")
            if "mixed" in system.takes and not data.mixed:
                copying = config if isinstance(config, CopyOptions) else settings.of()
                data = replace(data, mixed=_make_copies(data, copying, work / "copies"))
            log.info("training %s", system.name)
            taken = {name: getattr(data, name) for name in system.takes}
            system.train(TrainingData(data.clean, **taken), config, model, device)
        finally:
            shutil.rmtree(work / "copies", ignore_errors=True)
        if not (model / NETWORK).is_dir():
            raise CrError(f"{system.name}: its `train` saved no model")
        install_parts(model, model_dir)
        shutil.rmtree(work)
