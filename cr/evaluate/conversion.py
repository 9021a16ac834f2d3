"""Pretrained models, converted once into forms that run without PyTorch, which takes seconds to import."""

import hashlib
import io
import json
import logging
import os
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from cr.errors import CrError
from cr.evaluate.cache import fingerprint
from cr.io.atomic import lock_dir
from cr.io.integrity import user_cache

log = logging.getLogger(__name__)

VERSION = 1  # of what a converted model's folder holds
SPEAKER_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"  # of Resemblyzer 0.1.4's weights


def _converted(name: str, identity: object, convert: Callable[[Path], None]) -> Path:
    """The folder in the user's cache that `convert` fills. It appears whole, and only one job does the work."""
    folder = user_cache("models") / fingerprint(VERSION, identity)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with lock_dir(folder.parent), tempfile.TemporaryDirectory(dir=folder.parent) as staging:
            if not folder.is_dir():
                log.info("converting %s into %s, which is needed only once", name, folder)
                convert(Path(staging, "model"))
                Path(staging, "model").rename(folder)
    return folder


def _convert_whisper(name: str, revision: str, folder: Path) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter
    from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

    class Converter(TransformersConverter):
        def load_model(self, model_class: Any, source: str, **options: Any) -> Any:
            """Never from a pickle, which could run code."""
            return model_class.from_pretrained(source, use_safetensors=True, **options).float()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if (kind := transformers.AutoConfig.from_pretrained(name, revision=revision).model_type) != "whisper":
        raise ValueError(f"it is a {kind} model")
    Converter(name, revision=revision).convert(str(folder), quantization="int8")
    tokenizer = transformers.WhisperTokenizer.from_pretrained(name, revision=revision)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "languages.json").write_text(json.dumps(TO_LANGUAGE_CODE | {code: code for code in LANGUAGES}))


def whisper_folder(name: str) -> Path:
    """A Whisper model in CTranslate2's 8-bit form, from its Hugging Face name or its folder.

    The folder's name changes whenever the model does. languages.json there gives the code for each name or code.
    """
    from huggingface_hub import hf_hub_download

    try:
        if os.path.isdir(name):
            files = sorted(path.resolve() for path in Path(name).iterdir() if path.is_file())
            identity, revision = [(path, path.stat().st_size, path.stat().st_ctime_ns) for path in files], "main"
        else:
            identity, revision = [], Path(hf_hub_download(name, "config.json")).parent.name
        return _converted(name, (identity, revision), partial(_convert_whisper, name, revision))
    except (OSError, ValueError) as error:
        raise CrError(f"{name}: cannot load this Whisper model: {str(error).splitlines()[0]}") from error


def speaker_weights() -> Path:
    """Resemblyzer's voice encoder, as a safetensors file."""
    package = distribution("resemblyzer")

    def convert(folder: Path) -> None:
        import safetensors.numpy
        import torch

        # PyTorch opens this old format only as a full pickle, which could run code. So only the known bytes will do.
        content = (path := Path(str(package.locate_file("resemblyzer/pretrained.pt")))).read_bytes()
        if hashlib.sha256(content).hexdigest() != SPEAKER_SHA256:
            raise CrError(f"{path}: is not the file that Resemblyzer 0.1.4 ships; install that package again")
        state = torch.load(io.BytesIO(content), "cpu", weights_only=False)
        folder.mkdir()
        weights = {name: value.numpy().copy() for name, value in state["model_state"].items()}
        safetensors.numpy.save_file(weights, folder / "weights.safetensors")

    return _converted("Resemblyzer", ("resemblyzer", package.version), convert) / "weights.safetensors"
