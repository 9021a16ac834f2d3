"""VoiceBank-DEMAND (Valentini-Botinhao and others, 2016), divided so that each test talker can be enrolled."""

from pathlib import Path

from cr.corpora.labelled import load_corpus
from cr.corpora.real import RealSet
from cr.corpora.sets import write_sets
from cr.errors import CrError
from cr.io.datadir import DataDir, Table, select_tables
from cr.io.failures import name_some

NOISY = "noisy_testset_wav"
PLAIN = ("noisy", "demand")
UNNAMED = "talker"


def talkers_by_name(data: DataDir) -> Table:
    """Who speaks each utterance: as utt2spk says, or else as the id begins, so that `p232_001` is of `p232`."""
    named = {key: talker for key, talker in data.utt2spk.items() if talker != key}
    return {key: named.get(key) or ("_" in key and key.partition("_")[0]) or UNNAMED for key in data.ids}


def _by_talker(utt2spk: Table) -> dict[str, list[str]]:
    spoken: dict[str, list[str]] = {}
    for key in sorted(utt2spk):
        spoken.setdefault(utt2spk[key], []).append(key)
    return spoken


def last_seconds(data: DataDir, seconds: float) -> DataDir:
    """The fewest last utterances that reach `seconds`, or all of them."""
    chosen, total = [], 0.0
    for key in reversed(data.ids):
        chosen.append(key)
        if (total := total + data.duration(key)) >= seconds:
            break
    return data.subset(chosen)


def prepare_voicebank(corpus: Path, out: Path, enrolment: Path | None, tested: int | None) -> dict[str, int]:
    """Write `train` (the clean speech to enrol on), `test` and `test_demand`.

    Each talker's last `tested` sentences are for testing. Without `enrolment`, the others are to enrol on.
    """
    noisy = next((corpus / name for name in (NOISY, *PLAIN) if (corpus / name).is_dir()), None)
    if noisy is None:
        raise CrError(f"{corpus}: has no folder {NOISY}, {' or '.join(PLAIN)}")
    real = RealSet.find(noisy.absolute())
    if lone := [key for key in real.recorded.ids if key not in real.partners]:
        raise CrError(f"{corpus}: has no clean speech of {name_some(lone, 3)}, in clean_testset_wav or clean")
    if strange := [key for key, (_, origin) in real.partners.items() if origin != key]:
        raise CrError(f"{noisy}: {name_some(strange, 3)} must have the ids of their clean speech")
    clean, utt2spk = real.partners[real.recorded.ids[0]][0], talkers_by_name(real.recorded)
    spoken = _by_talker(utt2spk)
    test = sorted(key for keys in spoken.values() for key in keys[-(tested or (0 if enrolment else 100)) :])

    source = load_corpus(enrolment) if enrolment else clean
    enrolled = {key: talker for key, talker in talkers_by_name(source).items() if talker in spoken}
    enrolled = {key: enrolled[key] for key in enrolled.keys() - test}
    if lacking := sorted(spoken.keys() - set(enrolled.values())):
        remedy = "a file's name must begin with its talker and _" if enrolment else "lower --test-sentences"
        raise CrError(f"{source.path}: has no speech to enrol {name_some(lacking)} on, outside the test set; {remedy}")

    def tables(data: DataDir, talkers: Table, ids: list[str], text: Table) -> dict[str, Table]:
        audio = {name: table for name, table in data.tables().items() if name in ("wav.scp", "segments", "utt2snr")}
        return select_tables(audio | {"utt2spk": talkers} | ({"text": text} if text else {}), ids)

    sets = {
        "train": tables(source, enrolled, sorted(enrolled), {}),
        "test": tables(clean, utt2spk, test, real.text),
        "test_demand": tables(real.recorded, utt2spk, test, real.text),
    }
    return write_sets(out, sets, {}, [noisy, clean.path, source.path])
