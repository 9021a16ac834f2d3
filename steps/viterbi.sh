#!/usr/bin/env bash
# Write DECODE_DIR/path.{ark,scp}, the best path of units through the affinities there.
usage="MODEL_DIR DECODE_DIR"
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 2 ]] || fail "expected $usage"
model=$1 dir=$2

begin viterbi "$dir/path.ark" "$dir/affinity.ark" "$model/dictionary"
rm -f "$dir"/{scores.json,wav.scp}
clear_jobs "$dir"
run_jobs "$dir/log/viterbi" cr viterbi "${settings[@]}" --predictions "ark:$dir/predictions.ark" "$model" \
  "ark:$dir/"{affinity,units}.ark "ark:$dir/jobs/JOB/path.ark"
cr recipe merge --nj "$nj" "$dir"
finish "$dir/path.ark"
