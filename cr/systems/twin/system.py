"""The default system on one block of audio: filter it, search the dictionary, and fuse the two."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from cr.dsp.resample import resample
from cr.dsp.stft import power
from cr.dsp.threads import one_thread
from cr.errors import CrError
from cr.io.model import DICTIONARY, NETWORK, REFINER, WEIGHTS, open_part
from cr.nn.runtime import Network, load_weights
from cr.synthesis.decisions import fade, per_sample, top_gain
from cr.synthesis.highband import envelope_of
from cr.synthesis.pulses import voiced_phases
from cr.systems.blocks import at_rate
from cr.systems.interface import Features, Restored, Track, TrainingData
from cr.systems.talkers import Speaking, turns_of
from cr.systems.twin import judgement
from cr.systems.twin.evidence import Evidence
from cr.systems.twin.fusion import Advice, corrected, fuse, refiner_inputs, unit_share
from cr.systems.twin.options import TwinOptions, same_features
from cr.systems.twin.separation import Separation, sample_speech, separator_of
from cr.systems.twin.sides import BASE, Analysis, Sides
from cr.systems.twin.spectra import WINDOW, Heard, hear, sound
from cr.systems.twin.units import Candidates, UnitSearcher
from cr.systems.twin.widening import Widener

REFINER_FILE = "refiner.onnx"
VOICED = 0.15  # the probability of voicing above which a frame gets new phases; each change of source costs
JUDGED = ("filtered", "mel", "doubt", "pitch", "clean")  # what is still used of an Analysis after fusion


class TwinSystem(UnitSearcher):
    name, Options, takes = "twin", TwinOptions, ("alignment", "rirs", "noises", "degraded", "init")
    size, predicted, most_misfit = 0, 2, 0.45
    widener: Widener | None = None
    least_purity = -math.inf

    @classmethod
    def train(cls, data: TrainingData, config: TwinOptions, model_dir: Path, device: str) -> None:
        from cr.systems.twin.dictionary import build_dictionary
        from cr.systems.twin.material import Material
        from cr.systems.twin.refiner_training import train_refiner
        from cr.systems.twin.training import train_twin

        material = Material(data, config, model_dir)
        train_twin(material, model_dir, device)
        build_dictionary(data.clean, model_dir, data.alignment)
        train_refiner(material, model_dir, device)

    def load(self) -> None:
        self.sides = Sides(self.part, self.config)
        if self.device != "cpu":
            from cr.systems.twin.training import damaged_side_on

            self.sides.damaged = damaged_side_on(self.device, self.part)
        self.sides.damaged  # noqa: B018 (opened now, so that forked jobs share it)
        if self.part.facts["crowd"] and not (self.part.path.parent / DICTIONARY).exists():  # a base
            if not self.config.refine:
                raise CrError("--refine=false needs a dictionary: make a model with `cr enrol`")
            return
        self.open_dictionary()
        facts = self.dictionary_part.facts
        self.voices, self.usual_familiarity = np.array([*facts["voices"].values()], np.float32), facts["familiarity"]
        self.talkers, self.least_purity = sorted(facts["voices"]), facts["purity"]
        if "rate" in facts and self.config.widen and self.config.units:
            self.rate, self.widener = facts["rate"], Widener.of(self.dictionary_part, self.framing)
            self.predicted += len(self.widener.departures)
        if self.config.refine:
            refiner = open_part(self.part.path.parent, REFINER, self.part)
            self.refiner = Network(refiner.checked(REFINER_FILE), load_weights(refiner.checked(WEIGHTS)))

    @property
    def fingerprint(self) -> str:
        """Enrolled models share the base's network, and differ in their dictionaries."""
        return self.dictionary_part.fingerprint if self.size else self.part.fingerprint

    @cached_property
    def base(self) -> Sides | None:
        """For other talkers' speech, if this network was trained on its own and has the features of the base."""
        base = open_part(BASE, NETWORK)
        differs = base.facts["digests"][WEIGHTS] != self.part.facts["digests"][WEIGHTS]
        usable = differs and not self.part.facts["crowd"] and same_features(base.options(TwinOptions), self.config)
        return Sides(base, self.config) if usable else None

    @cached_property
    @one_thread()
    def separation(self) -> Separation:
        separator, recordings = separator_of(self.part), self.dictionary_part.facts["recordings"]
        if not same_features(separator.options(TwinOptions), self.config):
            raise CrError(
                f"{self.part.path.parent}: has other features than the base, so it needs a separator of its own; "
                "train it on several talkers, with --separator-steps"
            )
        return Separation(separator, sample_speech(self.dictionary, recordings, self.framing.rate))

    def prepare_talkers(self) -> None:
        if not self.talkers:
            raise CrError("the base knows no talker; give it their clean speech with `cr enrol` or `cr train`")
        self.separation  # noqa: B018 (opened now, so that forked jobs share it)

    @one_thread()
    def parts(self, block: np.ndarray, rate: int, talkers: Sequence[str]) -> list[Speaking]:
        samples, config = resample(block, rate, self.framing.rate), self.config
        if not self.framing.count(len(samples)):
            return [Speaking(np.zeros_like(block), []) for _ in talkers]
        heard, parts = hear(samples, config), []
        for spectra, speaks in self.separation.part(heard, talkers):
            low = Restored(sound(Heard(spectra, heard.level), config, len(samples)))
            low.top = top_gain(spectra, heard.spectra)
            turns = turns_of(speaks & block.any(), self.framing, len(block) / rate)
            parts.append(Speaking(at_rate(low, samples, block, rate, rate, self.framing).samples, turns))
        return parts

    def loudness(self, samples: np.ndarray) -> np.ndarray:
        analysis = self.sides.analyse(samples)
        return Features(analysis.mel, analysis.heard.level).amplitude

    def speech_mask(self, samples: np.ndarray, anybody: bool) -> np.ndarray:
        """A talker's own network serves other talkers less well, so the mask for `anybody` is the base's."""
        return (anybody and self.base or self.sides).analyse(samples).mask

    def shortlist(self, analysis: Analysis, dense: bool = False, without: Collection[int] = ()) -> Candidates:
        return self.candidates(
            analysis.query, analysis.pitch_track[0], partial(self.sides.posteriors, analysis), dense, without
        )

    def joined(self, analysis: Analysis, path: np.ndarray, length: int) -> np.ndarray:
        """(length,) the audio of a path of units."""
        return self.join(path, analysis.mel, analysis.heard.level, length)

    def _finished(self, evidence: Evidence, spectra: np.ndarray, smeared: np.ndarray, length: int) -> np.ndarray:
        """Finish the filtered input: give it new phases where a room has scattered them, or else some of the input."""
        analysis, heard = evidence.analysis, evidence.analysis.heard.spectra
        spectra = spectra + judgement.spared(evidence).astype(np.float32)[:, None] * (heard - spectra)
        if smeared.any():
            hertz, voicing = analysis.pitch_track
            phases = voiced_phases(hertz, analysis.mel, self.config, length, WINDOW)
            rows = smeared & (voicing > VOICED)
            spectra[rows, : phases.shape[1]] = np.abs(spectra[rows, : phases.shape[1]]) * phases[rows]
        return spectra + (judgement.input_share(evidence, spectra) * ~smeared).astype(np.float32)[:, None] * heard

    def _filtered(self, evidence: Evidence, length: int) -> np.ndarray:
        """(frames, bins) spectra without units."""
        return self._finished(evidence, evidence.analysis.filtered, judgement.smeared(evidence), length)

    def _fused(
        self, evidence: Evidence, path: np.ndarray, trust: np.ndarray, length: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """(frames, bins) spectra, and the (frames,) share of their loudness that is the units'."""
        config, analysis = self.config, evidence.analysis
        smeared = judgement.smeared(evidence)
        extent, bias = judgement.correctable(evidence, smeared), judgement.unit_bias(evidence, trust)
        if config.refine and not extent.any() and bias.max() < 0:  # in noise, the units would hardly ever be chosen
            return self._finished(evidence, analysis.filtered, smeared, length), np.zeros(len(path), np.float32)
        units = hear(self.joined(analysis, path, length), config, analysis.heard.level).spectra
        if not config.refine:
            return units, np.ones(len(path), np.float32)
        advice = Advice(*self.refiner(refiner_inputs(analysis, units, config)))
        extent, gain = judgement.restraint(extent, smeared, bias)
        filtered, units = corrected(analysis.filtered, units, advice, extent, config)
        share = unit_share(advice.merit + bias[:, None], config)
        loudness = np.exp(0.25 * analysis.mel)
        spectra = fuse(self._finished(evidence, filtered, smeared, length), gain[:, None] * units, share, config)
        return spectra, (share * loudness).sum(1) / loudness.sum(1)

    def _spectra(
        self, samples: np.ndarray, evidence: Evidence, path: np.ndarray, trust: np.ndarray, known: np.ndarray
    ) -> tuple[Evidence, np.ndarray, np.ndarray]:
        """The evidence that counts, the restored spectra and the units' share. The base takes frames not `known`."""
        analysis = evidence.analysis
        spectra, share = analysis.filtered, np.zeros(len(path), np.float32)
        if known.any() and self.config.units:
            spectra, share = self._fused(evidence, path, trust, len(samples))
        elif known.any():
            spectra = self._filtered(evidence, len(samples))
        if known.all():
            return evidence, spectra, share
        other = Evidence(self.base.analyse(samples), self.config) if self.base else evidence
        theirs, own = self._filtered(other, len(samples)), fade(known, self.framing)
        if not known.any():
            return other, theirs, share
        fields = {
            name: np.where(known[:, None], getattr(analysis, name), getattr(other.analysis, name)) for name in JUDGED
        }
        return (
            Evidence(replace(analysis, **fields), self.config),
            theirs + own[:, None] * (spectra - theirs),
            share * own,
        )

    def _synthesise(self, samples: np.ndarray, analysis: Analysis, path: np.ndarray, found: np.ndarray) -> Restored:
        """`found` is as `_found` gives it."""
        config, framing, heard = self.config, self.framing, analysis.heard
        if not samples.any():
            return Restored(samples, track=Track(np.full(len(path), -1), *np.zeros((3, len(path)), np.float32)))
        known, evidence, (likeness, trust) = path >= 0, Evidence(analysis, config), found.T[:2]
        if self.size and config.fall_back:
            excess = judgement.familiarity(evidence, likeness, self.voices) - self.usual_familiarity
            known = judgement.known_voice(evidence, excess, trust)
        evidence, spectra, share = self._spectra(samples, evidence, path, trust, known)
        intact, typical = judgement.undamaged(evidence, self.least_purity), found[:, 2:]
        if self.widener:
            width = self.widener.width(typical, self._envelope(analysis.power, heard))
            intact |= judgement.only_narrow(evidence, width, trust)
        passed = fade(intact & config.fall_back, framing)
        hertz, voicing = evidence.analysis.pitch_track
        confidence = judgement.confidence(evidence)
        track = Track(np.where(known, path, -1), hertz * (voicing > 0.5), confidence, share * (1 - passed))
        if config.refine:
            spectra[:, : math.ceil(config.low_freq * framing.fft_size / framing.rate)] = 0  # rumble
        output = sound(Heard(spectra, heard.level), config, len(samples))
        top = (1 - passed) * top_gain(spectra, heard.spectra) * (1 if config.refine else 1 - share)
        restored = Restored(output, None, track, top)
        if passed.any():
            restored.kept = per_sample(passed, framing, len(samples))
            restored.samples = (1 - restored.kept) * output
        if self.widener:
            whole = self._envelope(power(spectra + passed[:, None] * (heard.spectra - spectra)), heard)
            restored.filler = self.widener.filler(typical, whole, width, passed)
        return restored

    def _envelope(self, powers: np.ndarray, heard: Heard) -> np.ndarray:
        """Of (frames, bins) powers on the scale of `heard`."""
        return envelope_of(powers / heard.scale**2, self.framing)

    def _found(self, best: Candidates) -> np.ndarray:
        """(frames, predicted) the best units' likeness, the trust in the decoded words, and any typical envelope."""
        typical = [self.widener.typical(best.units, best.affinity)] if self.widener else []
        return np.column_stack([best.likeness, best.trust, *typical])

    def affinities(self, samples: np.ndarray, dense: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self.shortlist(self.sides.analyse(samples), dense)
        return found.affinity, found.units, self._found(found)

    def resynthesise(self, samples: np.ndarray, predictions: np.ndarray, path: np.ndarray) -> Restored:
        """The network runs again, which is quicker than reading all its outputs from an archive."""
        return self._synthesise(samples, self.sides.analyse(samples), path, predictions)

    def restore(self, samples: np.ndarray) -> Restored:
        analysis = self.sides.analyse(samples)
        path, found = np.full(len(analysis.mel), -1), np.zeros((len(analysis.mel), 2), np.float32)
        if self.size:
            best = self.shortlist(analysis)
            path, found = self.search(best.affinity, best.units), self._found(best)
        return self._synthesise(samples, analysis, path, found)
