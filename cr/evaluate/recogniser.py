"""Whisper as a listener, either free or held to a slot grammar. All audio is at 16 kHz."""

import json
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby

import ctranslate2
import numpy as np
import tokenizers

from cr.dsp.resample import fit_length
from cr.errors import CrError
from cr.evaluate.conversion import whisper_folder
from cr.evaluate.grammar import Grammar
from cr.evaluate.mel import mel_power
from cr.evaluate.signal_metrics import RATE
from cr.io.language import ENGLISH, detect_language

BATCH = 240  # seconds of context
FULL_CONTEXT = 30  # seconds; the encoder's cost falls faster than its context
PROMPT_SENTENCES = 4
# The most tokens for each second of speech: on noise, Whisper can repeat itself without end. Other scripts than the
# Latin one take several tokens for a letter.
ENGLISH_TOKENS, OTHER_TOKENS = 12, 40
TASK = "<|startoftranscript|><|{}|><|transcribe|><|notimestamps|>"
TIMESTAMP = RATE // 50  # samples

Spelling = tuple[int, ...]


class Whisper:
    """A pretrained multilingual Whisper model, by its Hugging Face name or its folder. It loads on first use."""

    def __init__(self, name: str, threads: int = 1) -> None:
        self.name, self.threads = name, threads
        self.folder = whisper_folder(name)

    @cached_property
    def model(self) -> ctranslate2.models.Whisper:
        model = ctranslate2.models.Whisper(str(self.folder), compute_type="int8", intra_threads=self.threads)
        if not model.is_multilingual:
            raise CrError(f"{self.name}: is not a multilingual Whisper model")
        return model

    @cached_property
    def tokenizer(self) -> tokenizers.Tokenizer:
        return tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))

    def choose_language(self, asked: str | None, texts: Iterable[str]) -> str:
        """Whisper's code for the language that was asked for by code or name, or else for that of the transcripts."""
        codes: dict[str, str] = json.loads((self.folder / "languages.json").read_bytes())
        if asked is None:
            return detect_language(texts, among=set(codes.values()))
        if asked.lower() not in codes:
            raise CrError(f"{asked}: Whisper knows no such language; use one of {' '.join(sorted({*codes.values()}))}")
        return codes[asked.lower()]

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def task(self, language: str) -> list[int]:
        if self.tokenizer.token_to_id(f"<|{language}|>") is None:
            raise CrError(f"{self.name}: this Whisper model does not know the language {language}")
        return self.tokens(TASK.format(language))

    def listen(self, signal: np.ndarray, context: int) -> np.ndarray:
        """(50 * context, width) encoder states, for a signal that is cut or padded to `context` seconds."""
        power = mel_power(fit_length(signal, context * RATE), 400, self.model.n_mels, reflect=True)[:-1]
        levels = np.log10(np.maximum(power, max(1e-10, 1e-8 * power.max())))
        features = np.ascontiguousarray(levels.T[None] / 4 + 1)
        return np.array(self.model.encode(ctranslate2.StorageView.from_array(features)))[0]

    def write(
        self,
        states: Sequence[np.ndarray],
        prompt: list[int],
        steps: int,
        begun: Sequence[list[int]] = (),
        **options: object,
    ) -> list:
        """CTranslate2's results of up to `steps` greedy steps, which start with the tokens that each has `begun`."""
        batch = np.stack(states)
        prompts = [prompt + tokens for tokens in begun or [[]] * len(batch)]
        most = max(2 * steps, len(prompt) - 1 + steps)  # it takes no more steps than half of this
        return self.model.generate(
            ctranslate2.StorageView.from_array(batch), prompts, beam_size=1, max_length=most, **options
        )


class Recogniser:
    """Gives Whisper twice a signal's length, and no less than `shortest_context` seconds, in place of its usual 30."""

    manner: str
    shortest_context: int

    def __init__(self, whisper: Whisper, language: str, grammar: Grammar | None = None) -> None:
        self.whisper, self.language = whisper, language
        self.identity = whisper.folder.name, language, grammar and grammar.slots

    def transcribe(self, signals: Sequence[np.ndarray]) -> list[str]:
        """Only signals with the same context share a batch, so that no result depends on its neighbours."""
        contexts = [min(max(self.shortest_context, 2 * math.ceil(len(x) / RATE)), FULL_CONTEXT) for x in signals]
        heard: dict[int, str] = {}
        for context in set(contexts):
            members = [i for i, seconds in enumerate(contexts) if seconds == context]
            for start in range(0, len(members), BATCH // context):
                batch = members[start : start + BATCH // context]
                heard.update(zip(batch, self._transcribe([signals[i] for i in batch], context), strict=True))
        return [heard[i] for i in range(len(signals))]

    def _transcribe(self, signals: list[np.ndarray], context: int) -> list[str]:
        raise NotImplementedError

    def compare(self, text: str, heard: str) -> tuple[dict[str, float], dict[str, int]]:
        """An utterance's scores, and their weights in the mean."""
        raise NotImplementedError


def stutters(text: str) -> bool:
    """Whether some words come twice running: one word thrice, or a phrase or the whole text twice."""
    words = ["".join(filter(str.isalnum, word)) for word in text.lower().split()]
    for size in range(1, len(words) // 2 + 1):
        same = (a == b for a, b in zip(words, words[size:], strict=False))
        if any(equal and len(list(run)) >= min(max(size, 2), len(words) - 1) for equal, run in groupby(same)):
            return True
    return False


class FreeRecogniser(Recogniser):
    """Transcribes any speech. A short context can make Whisper repeat itself, and it then listens again in full."""

    manner = "decoding freely"
    shortest_context = 10

    def _most_tokens(self, signal: np.ndarray) -> int:
        return min(16 + (ENGLISH_TOKENS if self.language == ENGLISH else OTHER_TOKENS) * len(signal) // RATE, 400)

    def _transcribe(self, signals: list[np.ndarray], context: int) -> list[str]:
        whisper, heard = self.whisper, []
        short = [signal for signal in signals if len(signal) <= FULL_CONTEXT * RATE]
        states, steps = [whisper.listen(x, context) for x in short], max(map(self._most_tokens, signals))
        results = iter(whisper.write(states, whisper.task(self.language), steps) if short else [])
        for signal in signals:
            if len(signal) > FULL_CONTEXT * RATE:
                tokens = self._follow(signal)
            else:
                tokens = next(results).sequences_ids[0][: self._most_tokens(signal)]
            text = whisper.tokenizer.decode(tokens).strip()
            if context < FULL_CONTEXT and (len(tokens) == self._most_tokens(signal) or stutters(text)):
                (text,) = self._transcribe([signal], FULL_CONTEXT)
            heard.append(text)
        return heard

    def _follow(self, signal: np.ndarray) -> list[int]:
        """The tokens of a long signal. Each 30 s start where Whisper's timestamps say that the last phrase ended."""
        *prompt, untimed = self.whisper.task(self.language)
        written: list[int] = []
        while len(signal):
            states = self.whisper.listen(signal, FULL_CONTEXT)
            tokens = self.whisper.write([states], prompt, self._most_tokens(signal))[0].sequences_ids[0]
            ends = [i for i in range(1, len(tokens)) if tokens[i] > untimed + 1 and tokens[i - 1] < untimed]
            step = FULL_CONTEXT * RATE
            if len(signal) > step and ends:
                tokens, step = tokens[: ends[-1]], max(RATE, (tokens[ends[-1]] - untimed - 1) * TIMESTAMP)
            written += [token for token in tokens if token < untimed]
            signal = signal[step:]
        return written

    def compare(self, text: str, heard: str) -> tuple[dict[str, float], dict[str, int]]:
        """Error rates in percent, and the numbers of words and characters."""
        from cr.evaluate.error_rates import error_rates

        return error_rates(text, heard, self.language)


class GrammarRecogniser(Recogniser):
    """Picks one word per slot, greedily, after a prompt that shows the form of the sentences."""

    manner = "held to the grammar"
    shortest_context = 6

    def __init__(self, whisper: Whisper, language: str, grammar: Grammar) -> None:
        super().__init__(whisper, language, grammar)
        self.grammar = grammar
        self.slots = [{self._spell([word]): word for word in slot} for slot in grammar.slots]
        (self.stop,) = whisper.tokens(".")
        examples = [token for words in grammar.examples(PROMPT_SENTENCES) for token in (*self._spell(words), self.stop)]
        self.prompt = [*whisper.tokens("<|startofprev|>"), *examples[-100:], *whisper.task(language)]
        used = {token for slot in self.slots for word in slot for token in word}
        self.unused = sorted(set(range(whisper.tokenizer.get_vocab_size())) - used - {self.stop})
        self.steps = sum(max(map(len, slot)) for slot in self.slots)

    def _spell(self, words: Sequence[str]) -> Spelling:
        """Whisper writes the names of letters as capitals."""
        return tuple(self.whisper.tokens("".join(f" {word.upper() if len(word) == 1 else word}" for word in words)))

    def _choices(self, said: list[Spelling]) -> dict[int, list[Spelling]]:
        """Each token that may follow, with the words as they then stand. The last word may be unfinished."""
        choices = {}
        if said:
            *before, last = said
            for word in self.slots[len(before)]:
                if len(word) > len(last) and word[: len(last)] == last:
                    choices[word[len(last)]] = [*before, word[: len(last) + 1]]
            if last not in self.slots[len(before)]:
                return choices
        if len(said) == len(self.slots):
            return choices | {self.stop: said}
        return choices | {word[0]: [*said, word[:1]] for word in self.slots[len(said)]}

    def _extend(self, said: list[Spelling], result: ctranslate2.models.WhisperGenerationResult) -> tuple[list, bool]:
        """The words after the best choice at each step, until Whisper's own differs, and whether they are finished."""
        known = sum(map(len, said))
        for token, logits in zip(result.sequences_ids[0][known:], result.logits[0][known:], strict=False):
            choices = self._choices(said)
            best = list(choices)[int(np.array(logits)[list(choices)].argmax())]
            said = choices[best]
            if best == self.stop or list(self._choices(said)) == [self.stop]:
                return said, True
            if best != token:
                break
        return said, False

    def _transcribe(self, signals: list[np.ndarray], context: int) -> list[str]:
        """CTranslate2 can be held to the grammar's words, but not to their order.

        So it writes a whole sentence, which is kept up to its first word out of place. That one is corrected, and it
        writes on from there. The result is that of choosing within the grammar at every step.
        """
        states = [self.whisper.listen(signal, context) for signal in signals]
        said: list[list[Spelling]] = [[] for _ in signals]
        waiting = list(range(len(signals)))
        while waiting:
            results = self.whisper.write(
                [states[i] for i in waiting],
                self.prompt,
                self.steps,
                [[token for word in said[i] for token in word] for i in waiting],
                suppress_tokens=self.unused,
                return_logits_vocab=True,
            )
            for i, result in zip(list(waiting), results, strict=True):
                said[i], finished = self._extend(said[i], result)
                if finished:
                    waiting.remove(i)
        return [" ".join(slot[word] for slot, word in zip(self.slots, words, strict=True)) for words in said]

    def compare(self, text: str, heard: str) -> tuple[dict[str, float], dict[str, int]]:
        """Accuracies in percent. Every sentence has the same weight."""
        return self.grammar.accuracies(text, heard), {}
