#!/usr/bin/env bash
# Train monophones (DIR/mono) and then LDA+MLLT triphones (DIR/tri) with Kaldi's programs, and compile the triphones'
# decoding graph. It follows Kaldi's train_mono.sh and train_lda_mllt.sh, with fewer passes.
# LANG is from local/prepare_lang.py. DATA and its part SMALL, on which the monophones train, need feats.scp.
set -euo pipefail
[[ $# -eq 6 ]] || { echo "Usage: $0 LEAVES GAUSSIANS SMALL DATA LANG DIR" >&2; exit 1; }
leaves=$1 gaussians=$2 small=$(realpath "$3") data=$(realpath "$4") lang=$(realpath "$5")
mkdir -p "$6"/{mono,tri}
top=$PWD # from which the paths in feats.scp lead
cd "$6"
ln -sfn "$lang" lang # Kaldi hands some arguments to a shell, so all paths below are plain ones
echo --norm-vars=true | tee mono/cmvn_opts >tri/cmvn_opts
echo --left-context=3 --right-context=3 >tri/splice_opts

raw() { (cd "$top" && copy-feats "scp:$1/feats.scp" ark:-); }
normalised() { raw "$1" | apply-cmvn --config=tri/cmvn_opts "--utt2spk=ark:$1/utt2spk" ark:cmvn.ark ark:- ark:-; }
spliced() { splice-feats --left-context=3 --right-context=3 ark:normalised.ark ark:-; }
transform() { spliced | transform-feats tri/final.mat ark:- ark:tri/feats.ark; }
speech_posteriors() { ali-to-post "ark:$1/ali.ark" ark:- | weight-silence-post 0 1 "$1/final.mdl" ark:- ark:-; }

# compile MODEL DATA: a graph of each transcript.
compile() {
  awk 'NR == FNR { wanted[$1]; next } $1 in wanted' "$2/utt2spk" lang/text.int |
    compile-train-graphs --read-disambig-syms=lang/disambig.int "$1/tree" "$1/final.mdl" L.fst ark:- ark:graphs.ark
}

align() {
  gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=8 --retry-beam=40 \
    "$1/final.mdl" ark:graphs.ark "ark:$1/feats.ark" "ark:$1/ali.ark"
}

# estimate MODEL GAUSSIANS
estimate() {
  gmm-acc-stats-ali "$1/final.mdl" "ark:$1/feats.ark" "ark:$1/ali.ark" acc
  gmm-est --power=0.25 "--mix-up=$2" "$1/final.mdl" acc "$1/final.mdl"
}

rotate() {
  speech_posteriors tri | gmm-acc-mllt --rand-prune=4 tri/final.mdl ark:tri/feats.ark ark:- acc
  est-mllt mllt.mat acc
  gmm-transform-means mllt.mat tri/final.mdl tri/final.mdl
  compose-transforms mllt.mat tri/final.mat tri/final.mat
  transform
}

fstcompile --isymbols=lang/phones.txt --osymbols=lang/words.txt lang/L.txt | fstarcsort --sort_type=olabel >L.fst
fstcompile --isymbols=lang/words.txt --osymbols=lang/words.txt lang/G.txt | fstconnect | fstarcsort >G.fst

raw "$data" | compute-cmvn-stats "--spk2utt=ark:$data/spk2utt" ark:- ark:cmvn.ark
normalised "$small" | add-deltas ark:- ark:mono/feats.ark
gmm-init-mono --train-feats=ark:mono/feats.ark lang/topo 39 mono/final.mdl mono/tree
compile mono "$small"
align-equal-compiled ark:graphs.ark ark:mono/feats.ark ark:mono/ali.ark
for pass in {0..19}; do
  estimate mono $((gaussians * pass / 200))
  ((pass > 8 && pass % 3)) || align mono
done

normalised "$data" >normalised.ark
add-deltas ark:normalised.ark ark:mono/feats.ark
compile mono "$data"
align mono
speech_posteriors mono >posteriors.ark
spliced | acc-lda --rand-prune=4 mono/final.mdl ark:- ark:posteriors.ark acc
est-lda --dim=40 tri/final.mat acc
transform
acc-tree-stats --ci-phones=1 mono/final.mdl ark:tri/feats.ark ark:mono/ali.ark acc
cluster-phones acc lang/sets.int questions.int
compile-questions lang/topo questions.int questions
build-tree "--max-leaves=$leaves" acc lang/roots.int questions lang/topo tri/tree
gmm-init-model tri/tree acc lang/topo tri/final.mdl
convert-ali mono/final.mdl tri/final.mdl tri/tree ark:mono/ali.ark ark:tri/ali.ark
compile tri "$data"
for pass in {1..16}; do
  case $pass in
    2 | 4 | 7) rotate ;;
    5 | 11) align tri ;;
  esac
  estimate tri $((gaussians * (pass < 12 ? pass : 12) / 12))
done
ali-to-pdf tri/final.mdl ark:tri/ali.ark ark:tri/pdfs.ark

compile-graph --read-disambig-syms=lang/disambig.int --self-loop-scale=0.1 tri/tree tri/final.mdl L.fst G.fst tri/HCLG.fst
cp lang/words.txt tri/
rm acc ./*.ark {mono,tri}/feats.ark
