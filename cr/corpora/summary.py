"""What a corpus holds, in one line."""

import os
from contextlib import suppress

from cr.errors import CrError
from cr.io.audio import open_audio
from cr.io.datadir import DataDir


def _seconds(data: DataDir, key: str) -> float:
    """From `segments` or the file's header where those tell, since decoding a large corpus takes minutes."""
    segment = data.segment(key)
    if segment.end > 0:
        return segment.end - segment.start
    if os.path.isfile(source := data.recordings[segment.recording]):
        with open_audio(source) as reader:
            if reader.sound.frames < 1 << 62:  # a FLAC file may not know its length
                return reader.sound.frames / reader.rate - segment.start
    return data.duration(key)


def describe_corpus(data: DataDir) -> str:
    """Such as "11.5 minutes of speech in 263 utterances; talkers: 1; transcripts: 0"."""
    seconds = 0.0
    for key in data.ids:
        with suppress(CrError):  # whoever uses the audio reports it
            seconds += _seconds(data, key)
    named = any(key != talker for key, talker in data.utt2spk.items())
    talkers, transcripts = len(set(data.utt2spk.values())) if named else 1, sum(map(bool, (data.text or {}).values()))
    amount = f"{seconds / 60:.1f} minutes of speech in {len(data.ids)} utterances"
    return f"{amount}; talkers: {talkers}; transcripts: {transcripts}"
