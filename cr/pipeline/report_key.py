"""The report's key: what each name stands for, read from what the experiment left on disk."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from cr.degrade.conditions import parse_effect
from cr.degrade.files import read_words
from cr.errors import CrError
from cr.evaluate.tables import CLEAN, INPUT
from cr.io.failures import name_some
from cr.io.model import DICTIONARY, NETWORK, open_part
from cr.io.text import read_lines, read_table
from cr.recipe.stamps import Stamps, read_stamp
from cr.systems.twin.sides import BASE

DESCRIPTION, REAL = "description", "real.conf"
KINDS = {
    "twin": "The default system, which filters the input and fills in what is lost from clean speech of the talker.",
    "mask": "A network that estimates the ideal ratio mask.",
    "mapping": "A network that predicts the clean spectrum.",
    "nmf": "Bandwidth expansion by non-negative matrix factorisation.",
    "paired": "Mandel and Cho's system, which joins chunks of clean speech that a network matches to the input.",
    "euclidean": "Joins the chunks of clean speech whose log-mel spectra are nearest to the input's.",
}
FIXED = {
    INPUT: "The damaged speech, before any restoration.",
    CLEAN: "The same utterances without damage.",
    "oracle_ibm": "The ideal binary mask, computed from the clean speech.",
    "oracle_irm": "The ideal ratio mask, computed from the clean speech.",
}
VARIANTS = {
    "paired": "It scores only a shortlist of chunks.",
    "paired_exhaustive": "It scores every chunk.",
    "paired_notrans": "It scores only a shortlist of chunks, and ignores how well they join.",
}
EFFECTS = {
    "clean": "no damage",
    "room": "reverberation",
    "simulated_room": "simulated reverberation",
    "noise": "noise at {snr} dB SNR",
    "generated_noise": "generated noise at {snr} dB SNR",
    "music": "generated music at {snr} dB SNR",
    "cries": "generated cries at {snr} dB SNR",
    "babble": "other voices at {snr} dB SNR",
    "hum": "mains hum at {snr} dB SNR",
    "band": "a filter that keeps {low} to {high} Hz",
    "clip": "clipping at {at} of the peak",
    "amr": "the narrow-band AMR codec at {bitrate} bit/s",
    "gsm": "the GSM codec",
    "opus": "the Opus codec at {bitrate} bit/s with {loss}% of packets lost",
    "mp3": "the MP3 codec at {bitrate} bit/s",
    "aac": "the AAC codec at {bitrate} bit/s",
}


def _written(*files: Path) -> str:
    """The text of the first of these files that exists."""
    return next((" ".join(line for _, line in read_lines(file)) for file in files if file.is_file()), "")


def _inputs_of(product: Path) -> list[Path]:
    """What its stamp says that a product was made from."""
    return [(product.parent / name).resolve() for name in (read_stamp(product) or {}).get("inputs", ())]


def _speech(utt2spk: Mapping[str, str]) -> str:
    return f"{len(utt2spk)} utterance{'s' * (len(utt2spk) != 1)} by {name_some(sorted(set(utt2spk.values())))}"


def _effect(word: str) -> str:
    """Effects without a phrase, users' own among them, are shown as they were written."""
    if not (phrase := EFFECTS.get(word.partition(":")[0])):
        return word
    effect, values = parse_effect(word), {}
    for name, ranges in effect.parameters.items():
        scale = 100 if name == "loss" else 1
        values[name] = " or ".join(" to ".join(dict.fromkeys(f"{scale * end:g}" for end in ends)) for ends in ranges)
    return phrase.format_map(values) + f" for {100 * effect.chance:g}% of utterances" * (effect.chance < 1)


def describe_condition(folder: Path, condition: str, stamps: Stamps) -> str:
    """A stamp of damaged speech lists the clean speech, the conditions file, and then any sounds and recordings."""
    if text := _written(folder / DESCRIPTION):
        return text
    if (folder / REAL).exists():
        return (
            "Real recordings, "
            + ("paired with" if (folder / CLEAN / "wav.scp").exists() else "without")
            + " clean ones."
        )
    with suppress(CrError, KeyError, ValueError):  # no stamp, or the conditions file has since changed or gone
        stamps.check(folder / "wav.scp")
        _, conditions, *others = _inputs_of(folder / "wav.scp")
        words = read_words(conditions)[condition]
        text = f"Clean speech with {', then '.join(map(_effect, words))} ({' '.join(words)})."
        if sounds := [path.name for path in others if path.name != "wav.scp"]:
            text += f" Folders of rooms or noise given: {', '.join(sounds)}."
        elif any(word.partition(":")[0] in ("room", "noise") for word in words):
            text += " No recorded rooms or noise were given, so they are simulated."
        if real := [path.parent.name for path in others if path.name == "wav.scp"]:
            text += f" Real recordings ({', '.join(real)}) replace the effects that the recipe has them stand for."
        return text
    return f"The speech in {folder.name}. No record says how it was damaged."


def describe_set(folder: Path) -> str:
    if text := _written(folder / DESCRIPTION):
        return text
    if not (folder / "utt2spk").is_file():
        return ""
    return f"A set of {_speech(read_table(folder / 'utt2spk'))}."


def _model(model_dir: Path, system: str) -> Iterator[str]:
    network = open_part(model_dir, NETWORK)
    if network.kind != "twin":
        yield KINDS.get(network.kind, f"The system {network.kind}, from {network.facts.get('source')}.")
        yield VARIANTS.get(system, "")
        return
    if network.version == 1:
        yield "The default system of release 0.2.0, which joins pieces of the talker's clean speech."
    else:
        yield KINDS["twin"]
        shipped = network.fingerprint == open_part(BASE, NETWORK).fingerprint
        yield "Its networks are the shipped ones." if shipped else f"It trained for {network.facts['steps']} steps."
    if not (model_dir / DICTIONARY).exists():
        yield "It was given no speech of the talker, so it only filters."
        return
    yield f"Its dictionary holds {_speech(dict(open_part(model_dir, DICTIONARY).facts['recordings']))}."


def describe_system(folder: Path) -> str:
    """Of the system that restored `folder`, a <system>/decode_<set>_<condition>."""
    system = folder.parent.name
    if text := _written(folder / DESCRIPTION, folder.parent / DESCRIPTION) or FIXED.get(system):
        return text
    sentences: list[str] = []
    with suppress(CrError):  # a model may have been deleted to save space
        models = [path.parent for path in _inputs_of(folder / "wav.scp") if path.name in (NETWORK, DICTIONARY)]
        sentences.extend(_model(next(iter(models), folder.parent), system))
    return " ".join(filter(None, sentences)) or "No record says what made this audio."


def make_key(
    decodes: Mapping[tuple[str, str], Mapping[str, Path]], data_root: Path, stamps: Stamps
) -> list[tuple[str, str]]:
    """Names with their meanings: systems, conditions, then sets. A name with several meanings says where each holds."""
    systems: dict[str, dict[str, list[str]]] = {}
    conditions: dict[str, dict[str, list[str]]] = {}
    for (name, condition), folders in decodes.items():
        for system, folder in folders.items():
            systems.setdefault(system, {}).setdefault(describe_system(folder), []).append(f"{name}: {condition}")
        if condition != CLEAN:
            meaning = describe_condition(data_root / f"{name}_{condition}", condition, stamps)
            conditions.setdefault(condition, {}).setdefault(meaning, []).append(name)
    key = [
        (name + f" ({', '.join(places)})" * (len(meanings) > 1), meaning)
        for name, meanings in (*systems.items(), *conditions.items())
        for meaning, places in meanings.items()
    ]
    made = (name for name, condition in decodes if not (data_root / f"{name}_{condition}" / REAL).exists())
    return key + [(name, text) for name in dict.fromkeys(made) if (text := describe_set(data_root / name))]
