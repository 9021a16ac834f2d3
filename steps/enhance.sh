#!/usr/bin/env bash
# Restore DATA in one step, with a model of any kind and --nj processes on one machine.
usage="MODEL_DIR DATA DECODE_DIR"
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 3 ]] || fail "expected $usage"
model=$1 data=$2 dir=$3

begin resynthesise "$dir/wav.scp" "$model/network" "$data/wav.scp"
rm -f "$dir/scores.json"
run_one "$dir/log/enhance" cr enhance "${settings[@]}" --nj "$nj" "$model" "$data" "$dir"
finish "$dir/wav.scp"
