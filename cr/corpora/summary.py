"""What a corpus holds, in one line."""

from cr.io.datadir import DataDir


def describe_corpus(data: DataDir) -> str:
    """Such as "11.5 minutes of speech in 263 utterances; talkers: 1; transcripts: 0"."""
    named = any(key != talker for key, talker in data.utt2spk.items())
    talkers, transcripts = len(set(data.utt2spk.values())) if named else 1, sum(map(bool, (data.text or {}).values()))
    amount = f"{data.seconds() / 60:.1f} minutes of speech in {len(data.ids)} utterances"
    return f"{amount}; talkers: {talkers}; transcripts: {transcripts}"
