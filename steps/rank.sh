#!/usr/bin/env bash
# Write DECODE_DIR/ranks.json, from a paired model's dense affinities there.
usage="MODEL_DIR DATA CLEAN DECODE_DIR"
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 4 ]] || fail "expected $usage"
model=$1 data=$2 clean=$3 dir=$4

begin score "$dir/ranks.json" "$dir/affinity.ark" "$clean/wav.scp"
run_one "$dir/log/rank" cr rank "${settings[@]}" "$model" "$data" "$clean" "ark:$dir/affinity.ark" "$dir/ranks.json"
finish "$dir/ranks.json"
