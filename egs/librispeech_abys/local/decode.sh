#!/usr/bin/env bash
# Decode the raw MFCCs in FEATS_DIR/feats.scp with Kaldi, into OUT/lat.ark and OUT/hyp.txt.
# With no OPTION, Kaldi does all of it. Otherwise `cr compute-loglikes OPTION...` gives it the acoustic scores.
# SCALE weighs those scores during the search. The best path is then taken with the weight LM_WEIGHT on the graph's.
set -euo pipefail
[[ $# -ge 6 ]] || { echo "Usage: $0 SCALE LM_WEIGHT MODEL_DIR DATA FEATS_DIR OUT [OPTION]..." >&2; exit 1; }
scale=$1 weight=$2 model=$3 data=$4 feats=scp:$5/feats.scp out=$6
search=(--beam=11 --max-active=1500 --lattice-beam=4 --allow-partial=true "--acoustic-scale=$scale"
  "$model/final.mdl" "$model/HCLG.fst" ark:- "ark:$out/lat.ark")
mkdir -p "$out"
rm -f "$out/hyp.txt"

if (($# > 6)); then
  cr compute-loglikes --mfcc-config conf/mfcc.conf "${@:7}" "$model" "$data" "$feats" ark:- |
    latgen-faster-mapped "${search[@]}"
else
  read -ra splice <"$model/splice_opts"
  compute-cmvn-stats "--spk2utt=ark:$data/spk2utt" "$feats" "ark:$out/cmvn.ark"
  apply-cmvn "--config=$model/cmvn_opts" "--utt2spk=ark:$data/utt2spk" "ark:$out/cmvn.ark" "$feats" ark:- |
    splice-feats "${splice[@]}" ark:- ark:- | transform-feats "$model/final.mat" ark:- ark:- |
    gmm-latgen-faster "${search[@]}"
fi

lattice-best-path "--lm-scale=$weight" "ark:$out/lat.ark" "ark,t:$out/hyp.int"
awk 'NR == FNR { word[$2] = $1; next } { for (i = 2; i <= NF; i++) $i = word[$i]; print }' \
  "$model/words.txt" "$out/hyp.int" >"$out/hyp.txt"
compute-wer --text "ark:$data/text" "ark:$out/hyp.txt"
