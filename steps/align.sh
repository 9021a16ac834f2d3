#!/usr/bin/env bash
# Train a GMM-HMM on DATA, and label each frame of the networks' framing.
usage="[--lexicon FILE] [--lm FILE] [--ctm FILE] DATA ALI_DIR"
lexicon=
lm=
ctm=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 2 ]] || fail "expected $usage"
data=$1 dir=$2

begin align "$dir/ali.ark" "$data/wav.scp" ${lexicon:+"$lexicon"} ${lm:+"$lm"} ${ctm:+"$ctm"}
cr recipe settings "${settings[@]}" --features >"$dir/fbank.conf"
run_one "$dir/log/align" cr align --feats-config "$dir/fbank.conf" \
  ${lexicon:+--lexicon "$lexicon"} ${lm:+--lm "$lm"} ${ctm:+--ctm "$ctm"} "$data" "$dir"
finish "$dir/ali.ark"
