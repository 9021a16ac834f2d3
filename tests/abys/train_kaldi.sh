#!/usr/bin/env bash
# Trains monophones on deltas (mono/) and triphones on LDA+MLLT (lda/) with Kaldi's own programs, as its recipes do.
# Usage: train_kaldi.sh DATA LEAVES GAUSSIANS, in a folder that holds mfcc.conf, topo, L.txt, G.txt and text.int.
set -euo pipefail
data=$1 leaves=$2 gaussians=$3
mkdir mono lda
fstcompile L.txt | fstarcsort --sort_type=olabel >L.fst
fstcompile G.txt | fstarcsort >G.fst
compute-mfcc-feats --config=mfcc.conf "scp:$data/wav.scp" ark:mfcc.ark
compute-cmvn-stats "--spk2utt=ark:$data/spk2utt" ark:mfcc.ark ark:cmvn.ark
echo --norm-vars=true >mono/cmvn_opts
echo --norm-vars=false >lda/cmvn_opts
echo --left-context=3 --right-context=2 >lda/splice_opts
apply-cmvn --norm-vars=true "--utt2spk=ark:$data/utt2spk" ark:cmvn.ark ark:mfcc.ark ark:- | add-deltas ark:- ark:mono/feats
apply-cmvn "--utt2spk=ark:$data/utt2spk" ark:cmvn.ark ark:mfcc.ark ark:- |
  splice-feats --left-context=3 --right-context=2 ark:- ark:spliced

estimate() {
  gmm-acc-stats-ali "$1/final.mdl" "ark:$1/feats" "ark:$1/ali" acc
  gmm-est --min-gaussian-occupancy=3 "--mix-up=$2" "$1/final.mdl" acc "$1/final.mdl"
  gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=20 --retry-beam=80 \
    "$1/final.mdl" "ark:$1/graphs" "ark:$1/feats" "ark:$1/ali"
}

gmm-init-mono --train-feats=ark:mono/feats topo 39 mono/final.mdl mono/tree
compile-train-graphs mono/tree mono/final.mdl L.fst ark:text.int ark:mono/graphs
align-equal-compiled ark:mono/graphs ark:mono/feats ark:mono/ali
for share in 0 0 0 1 1 2 2 3; do estimate mono $((gaussians * share / 6)); done

ali-to-post ark:mono/ali ark:- | acc-lda mono/final.mdl ark:spliced ark:- acc
est-lda --dim=30 lda/final.mat acc
transform-feats lda/final.mat ark:spliced ark:lda/feats
acc-tree-stats --ci-phones=1 mono/final.mdl ark:lda/feats ark:mono/ali acc
sed -n '/<ForPhones>/{n;p}' topo | tr ' ' '\n' >sets
cluster-phones acc sets questions.txt
compile-questions topo questions.txt questions
sed 's/^/shared split /' sets >roots
build-tree "--max-leaves=$leaves" acc roots questions topo lda/tree
gmm-init-model lda/tree acc topo lda/final.mdl
convert-ali mono/final.mdl lda/final.mdl lda/tree ark:mono/ali ark:lda/ali
compile-train-graphs lda/tree lda/final.mdl L.fst ark:text.int ark:lda/graphs
for share in 1 2 3; do
  ali-to-post ark:lda/ali ark:- | gmm-acc-mllt lda/final.mdl ark:lda/feats ark:- acc
  est-mllt mllt.mat acc
  gmm-transform-means mllt.mat lda/final.mdl lda/final.mdl
  compose-transforms mllt.mat lda/final.mat lda/final.mat
  transform-feats lda/final.mat ark:spliced ark:lda/feats
  estimate lda $((gaussians * share / 3))
done
estimate lda "$gaussians"

for model in mono lda; do
  compile-graph --self-loop-scale=0.1 "$model/tree" "$model/final.mdl" L.fst G.fst "$model/HCLG.fst"
done
