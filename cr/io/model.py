"""Model directories. A model is made of parts, each a folder that appears whole and says what it was made from."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cr.errors import CrError
from cr.io.atomic import atomic_dir, claim_dir, lock_dir
from cr.io.integrity import has_digest
from cr.io.options import option_types, parse_options

VERSION = 2  # in which the twin has a filter; other models are as in version 1
NETWORK, DICTIONARY, REFINER, SEPARATOR = "network", "dictionary", "refiner", "separator"
MADE_BY = {NETWORK: "`cr train` or stage 3", DICTIONARY: "stage 4", REFINER: "stage 4", SEPARATOR: "stage 3"}
DESCRIPTION, WEIGHTS = "part.json", "weights.safetensors"


@dataclass(frozen=True)
class Part:
    path: Path
    facts: Mapping[str, Any]

    @property
    def fingerprint(self) -> str:
        return self.facts["fingerprint"]

    @property
    def version(self) -> int:
        return self.facts["version"]

    @property
    def kind(self) -> str:
        """Of a network."""
        return self.facts["kind"]

    def options[Options](self, cls: type[Options]) -> Options:
        """The settings that a network was trained with. It may also have stored those of other systems."""
        own = option_types(cls)  # type: ignore[arg-type]
        stored = {name: text for name, text in self.facts["config"].items() if name in own}
        return parse_options(cls, stored, self.path / DESCRIPTION)

    def _sized(self, name: str) -> Path:
        path = self.path / name
        if not path.is_file() or path.stat().st_size != self.facts["files"].get(name):
            raise CrError(f"{path}: is missing or is not as it was written; copy or train the model again")
        return path

    def _corrupt(self, name: str) -> CrError:
        return CrError(f"{self.path / name}: is corrupt; copy or train the model again")

    def file(self, name: str) -> Path:
        """The path of one of the part's files, which is checked to be as it was written."""
        if not has_digest(path := self._sized(name), self.facts["digests"][name]):
            raise self._corrupt(name)
        return path

    def copy(self, model_dir: Path) -> None:
        """Make this a part of another model too."""
        with _replacing_part(model_dir / self.path.name) as folder:
            for path in (*map(self.file, self.facts["files"]), self.path / DESCRIPTION):
                shutil.copyfile(path, folder / path.name)

    def has(self, name: str) -> bool:
        return name in self.facts["files"]

    def checked(self, name: str) -> bytes:
        """The content of a small file, checked against its digest."""
        content = self._sized(name).read_bytes()
        if hashlib.sha256(content).hexdigest() != self.facts["digests"][name]:
            raise self._corrupt(name)
        return content

    def array(self, name: str) -> np.ndarray:
        """Memory-mapped, so that jobs share it."""
        path = self.file(f"{name}.npy")
        try:
            return np.asarray(np.load(path, "r", allow_pickle=False))
        except ValueError as error:
            raise CrError(f"{path}: is corrupt: {error}") from error

    def arrays[Arrays](self, cls: type[Arrays]) -> Arrays:
        """A dataclass that `save_arrays` wrote."""
        return cls(*(self.array(field.name) for field in dataclasses.fields(cls)))  # type: ignore[arg-type]


def open_part(model_dir: Path | str, name: str, network: Part | None = None) -> Part:
    """With `network`, a part that was made for another network is refused."""
    path = Path(model_dir) / name / DESCRIPTION
    if not path.is_file():
        if inner := sorted(found.parts[-3] for found in Path(model_dir).glob(f"*/{name}/{DESCRIPTION}")):
            raise CrError(f"{model_dir}: is a folder of models; name one of them: {', '.join(inner)}")
        raise CrError(f"{model_dir}: is not a finished model: it has no {name}, which {MADE_BY[name]} makes")
    try:
        facts = json.loads(path.read_bytes())
        if facts["version"] not in range(1, VERSION + 1):
            raise CrError(f"{path}: has format version {facts['version']}, and this release reads up to {VERSION}")
        if network and facts["network"] != network.fingerprint:
            raise CrError(f"{path.parent}: was made for an earlier network; run {MADE_BY[name]} again")
        return Part(path.parent, facts)
    except (ValueError, KeyError, TypeError) as error:
        raise CrError(f"{path}: is corrupt: {error}") from error


def open_twin(model_dir: Path) -> Part:
    if (network := open_part(model_dir, NETWORK)).kind != "twin":
        raise CrError(f"{model_dir}: is a {network.kind} model, not one of the default system")
    return network


def own_separator(network: Part) -> Part | None:
    """The separator that was trained with a network, if any was."""
    if not (network.path.parent / SEPARATOR / DESCRIPTION).is_file():
        return None
    separator = open_part(network.path.parent, SEPARATOR)
    return separator if separator.facts["network"] == network.fingerprint else None


def learnt_parts(model_dir: Path) -> list[Part]:
    """The parts of a twin that hold no speech, the network first."""
    network = open_twin(model_dir)
    return [network, open_part(model_dir, REFINER, network), *filter(None, [own_separator(network)])]


def _claim(model_dir: Path) -> Path:
    return claim_dir(model_dir, adopt=(model_dir / NETWORK / DESCRIPTION).is_file())


def claim_model(model_dir: Path, kind: str) -> Path:
    """A folder to train in. One that holds a model of another kind is refused; a corrupt one may be replaced."""
    present = kind
    with suppress(CrError):
        present = open_part(model_dir, NETWORK).kind
    if present != kind:
        raise CrError(f"{model_dir}: holds a {present} model, which a {kind} model would replace; name another folder")
    return _claim(model_dir)


@contextmanager
def lock_model(model_dir: Path, kind: str, wait: bool = True) -> Iterator[None]:
    """Claim a model's folder, and be its only writer."""
    if (model_dir / "wav.scp").exists():
        raise CrError(f"{model_dir}: is a data directory; name another folder for the model")
    with lock_dir(claim_model(model_dir, kind), wait):
        yield


def _replacing_part(path: Path) -> AbstractContextManager[Path]:
    """A part's description lists the files that are cr's, even in a copy without dot files."""
    own = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        own = [DESCRIPTION] * (path / DESCRIPTION).is_file()
        own += [name for name in json.loads((path / DESCRIPTION).read_bytes())["files"] if name == Path(name).name]
    return atomic_dir(path, "a model's part", own=own)


def install_parts(finished: Path, model_dir: Path) -> None:
    """Move the parts of a finished model into the place of another's."""
    for description in sorted(finished.glob(f"*/{DESCRIPTION}")):
        with _replacing_part(model_dir / description.parent.name) as folder:
            for file in description.parent.glob("[!.]*"):
                shutil.move(file, folder)


def save_arrays(folder: Path, arrays: object) -> None:
    for name, array in vars(arrays).items():
        np.save(folder / name, array)


def config_facts(config: Any) -> dict[str, str]:
    return {name: str(value) for name, value in dataclasses.asdict(config).items()}


@contextmanager
def write_part(model_dir: Path, name: str, facts: Mapping[str, Any]) -> Iterator[Path]:
    """Yield a folder to fill."""
    with _replacing_part(_claim(model_dir) / name) as folder:
        yield folder
        files, digests = sorted(path for path in folder.iterdir() if not path.name.startswith(".")), {}
        for path in files:
            with path.open("rb") as stream:
                digests[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
        described = {
            "version": VERSION,
            **facts,
            "files": {p.name: p.stat().st_size for p in files},
            "digests": digests,
        }
        described["fingerprint"] = hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]
        (folder / DESCRIPTION).write_text(json.dumps(described, indent=1))
