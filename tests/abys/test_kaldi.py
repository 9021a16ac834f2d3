"""The route through a recogniser that Kaldi's own programs train and run."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cr.asr.formats.kaldi_gmm import read_kaldi_model
from cr.asr.formats.lattice import read_lattices
from cr.asr.formats.lexicon import read_lexicon
from cr.asr.grammar import estimate_grammar
from cr.errors import CrError
from cr.io.archive import open_archive, read_archive
from cr.io.datadir import DataDir
from cr.io.text import read_table, write_lines
from cr.pipeline.abys import load_prior
from cr.pipeline.abys_report import word_errors

pytestmark = pytest.mark.kaldi
TRANSFORMS = {
    "mono": "add-deltas ark:- ark:-",
    "lda": "splice-feats --left-context=3 --right-context=2 ark:- ark:- | transform-feats lda/final.mat ark:- ark:-",
}


class Kaldi:
    def __init__(self, folder, data, lexicon, leaves, gaussians):
        self.folder, self.words = folder, ["<eps>", *lexicon]
        phones = ["<eps>", "sil", *sorted({phone for forms in lexicon.values() for form in forms for phone in form})]
        states = "".join(
            f"<State> {s} <PdfClass> {s} <Transition> {s} 0.75 <Transition> {s + 1} 0.25 </State>\n" for s in range(3)
        )
        numbers = " ".join(map(str, range(1, len(phones))))
        topology = f"<TopologyEntry>\n<ForPhones>\n{numbers}\n</ForPhones>\n{states}<State> 3 </State></TopologyEntry>"
        (folder / "topo").write_text(f"<Topology> {topology.replace('><', '> <')} </Topology>\n")
        (folder / "mfcc.conf").write_text("--use-energy=false\n--dither=0\n")
        arcs = ["0 1 0 0 0.7", "0 1 1 0 0.7", "1", "2 1 1 0"]  # node 2 leads through a pause to node 1, between words
        for word, form in ((entry, form) for entry in lexicon for form in lexicon[entry]):
            nodes = [1, *range(len(arcs), len(arcs) + len(form))]
            for at, phone in enumerate(form):
                arcs.append(f"{nodes[at]} {nodes[at + 1]} {phones.index(phone)} {0 if at else self.words.index(word)}")
            arcs += [f"{nodes[-1]} {node} 0 0 0.7" for node in (1, 2)]
        write_lines(folder / "L.txt", arcs)
        grammar = estimate_grammar([text.split() for text in data.text.values()])
        arcs = [
            f"{a} {b} {self.words.index(word)} {self.words.index(word)} {-cost}" for a, b, word, cost in grammar.arcs
        ]
        write_lines(folder / "G.txt", [*arcs, *map(str, grammar.final)])
        coded = ([key, *(str(self.words.index(word)) for word in text.split())] for key, text in data.text.items())
        write_lines(folder / "text.int", map(" ".join, coded))
        self.run(f"{Path(__file__).with_name('train_kaldi.sh')} {data.path} {leaves} {gaussians}")

    def run(self, command):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=self.folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-2000:]

    def transform(self, model, data, feats):
        self.run(
            f"compute-cmvn-stats --spk2utt=ark:{data}/spk2utt ark:{feats} ark:stats; apply-cmvn $(<{model}/cmvn_opts) "
            f"--utt2spk=ark:{data}/utt2spk ark:stats ark:{feats} ark:- | {TRANSFORMS[model]} >y.ark"
        )

    def decode(self, model, data, feats, options="--beam=30 --lattice-beam=10 --acoustic-scale=0.1"):
        """The hypotheses. Lattices are left in lat.gz."""
        self.transform(model, data, feats)
        self.run(
            f"gmm-latgen-faster {options} {model}/final.mdl {model}/HCLG.fst ark:y.ark 'ark:|gzip >lat.gz' ark,t:hyp"
        )
        return {
            key: " ".join(self.words[int(n)] for n in hyp.split())
            for key, hyp in read_table(self.folder / "hyp").items()
        }


@pytest.fixture(scope="module")
def kaldi(work, tmp_path_factory):
    lexicon = read_lexicon(work / "train/lexicon.txt")
    return Kaldi(tmp_path_factory.mktemp("kaldi"), DataDir.load(work / "train"), lexicon, 30, 60)


@pytest.fixture(scope="module", params=list(TRANSFORMS))
def first_pass(request, work, kaldi, cr):
    """The model's name, the options that reach it, and Kaldi's hypotheses for direct masking."""
    model, folder = request.param, kaldi.folder
    options = [
        "--masks",
        f"scp:{work}/masks.scp",
        "--mfcc-config",
        folder / "mfcc.conf",
        folder / model,
        work / "noisy",
    ]
    cr("abys", "--iterations=0", *options, f"ark:{folder}/direct.ark")
    heard = kaldi.decode(model, work / "noisy", "direct.ark")
    shutil.copy(folder / "lat.gz", folder / "first.gz")
    return model, ["--lattices", f"ark:gunzip -c {folder}/first.gz |", *options], heard


def test_likelihoods_and_lattice_posteriors_agree_with_kaldi(work, kaldi, first_pass):
    model, folder = first_pass[0], kaldi.folder
    kaldi.transform(model, work / "noisy", "direct.ark")
    kaldi.run(
        f"gmm-compute-likes {model}/final.mdl ark:y.ark ark:likes.ark; gunzip -c first.gz | "
        f"lattice-to-post --acoustic-scale=0.1 ark:- ark:- | post-to-pdf-post {model}/final.mdl ark:- ark,t:post"
    )
    prior, lattices = load_prior(folder / model, folder / "mfcc.conf", first_pass[1][1])
    mfccs, likes = dict(read_archive(f"ark:{folder}/direct.ark")), open_archive(folder / "likes.ark")
    posts = read_table(folder / "post")
    for key, others in zip(mfccs, prior.frontend.others([*mfccs.values()], ["s1"] * len(mfccs)), strict=True):
        ours, lattice = prior.loglikes(mfccs[key], others), lattices[key]()
        np.testing.assert_allclose(ours, likes[key], rtol=1e-3, atol=0.01)
        theirs = np.zeros(ours.shape)
        for frame, text in enumerate(posts[key].replace("[", "").split("]")[:-1]):
            pairs = np.array(text.split(), float).reshape(-1, 2)
            theirs[frame, pairs[:, 0].astype(int)] = pairs[:, 1]
        posteriors = lattice.forward_backward(0.1 * ours[lattice.frames, lattice.pdfs].astype(float))[1]
        np.testing.assert_allclose(posteriors, theirs[lattice.frames, lattice.pdfs], atol=0.01)


def test_kaldi_decodes_repaired_features_and_finds_them_likelier(work, kaldi, cr, first_pass):
    model, options, before = first_pass
    cr("abys", *options, f"ark:{kaldi.folder}/repaired.ark")
    after, text = kaldi.decode(model, work / "noisy", "repaired.ark"), DataDir.load(work / "noisy").text
    assert sum(word_errors(text, after, work).values()) <= sum(word_errors(text, before, work).values())
    scores = []
    for name in ("direct", "repaired"):
        kaldi.transform(model, work / "noisy", f"{name}.ark")
        kaldi.run(f"gmm-compute-likes {model}/final.mdl ark:y.ark ark:likes.ark")
        scores.append(np.mean([likes.max(1).mean() for likes in open_archive(kaldi.folder / "likes.ark").values()]))
    assert scores[1] > scores[0]


def test_the_written_loglikes_are_kaldis(work, kaldi, cr, first_pass):
    model, folder = first_pass[0], kaldi.folder
    kaldi.transform(model, work / "noisy", "direct.ark")
    kaldi.run(f"gmm-compute-likes {model}/final.mdl ark:y.ark ark:likes.ark")
    arguments = "--mfcc-config", folder / "mfcc.conf", folder / model
    tables = f"ark:{folder}/direct.ark", f"ark:{folder}/ours.ark"
    cr("compute-loglikes", *arguments, work / "noisy", *tables)
    ours = open_archive(folder / "ours.ark")
    for key, likes in open_archive(folder / "likes.ark").items():
        np.testing.assert_allclose(ours[key], likes, rtol=1e-3, atol=0.01)
    assert "is not an utterance" in cr("compute-loglikes", *arguments, work / "test", *tables, fails=True)


def test_what_does_not_fit_is_refused(kaldi, cr, first_pass, tmp_path):
    options, out = first_pass[1], f"ark:{tmp_path}/feats.ark"
    assert "needs --lattices" in cr("abys", *options[2:], out, fails=True)
    for setting, cause in {
        "--num-ceps=12": "check --mfcc-config",
        "--use-energy": "C0",
        "--snip-edges=f": "frames",
    }.items():
        (tmp_path / "conf").write_text(f"--use-energy=false\n{setting}\n")
        assert cause in cr("abys", *options[:2], "--mfcc-config", tmp_path / "conf", *options[-2:], out, fails=True)
    with pytest.raises(CrError, match="another model"):
        list(read_lattices(options[1], np.zeros(3, int)))
    with pytest.raises(CrError, match="truncated"):
        list(read_lattices(f"{options[1]} dd bs=1 count=150; true |", np.zeros(9999, int)))


def test_damaged_models_are_refused(kaldi, tmp_path):
    whole = (kaldi.folder / "lda/final.mdl").read_bytes()
    for content in (whole[:100], whole[:-30], whole[2:], whole.replace(b"<DIMENSION>", b"<Nnet3>")):
        (tmp_path / "final.mdl").write_bytes(content)
        with pytest.raises(CrError, match="final.mdl"):
            read_kaldi_model(tmp_path / "final.mdl")
