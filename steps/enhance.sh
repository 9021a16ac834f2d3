#!/usr/bin/env bash
# Restore DATA in one step, with a model of any system and --nj processes on one machine.
usage="[--device cuda] [--talker NAME] MODEL_DIR DATA DECODE_DIR"
talker=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 3 ]] || fail "expected $usage"
model=$1 data=$2 dir=$3

parts=("$model/network")
for part in "$model"/*/part.json; do [[ ! -f $part || $part == */network/part.json ]] || parts+=("${part%/*}"); done
[[ -z $talker ]] || depends=(--note "$talker")
use_device
begin enhance "$dir/wav.scp" "${parts[@]}" "$data/wav.scp"
rm -f "$dir"/{scores.json,wav.scp}
run_one "$dir/log/enhance" cr enhance "${settings[@]}" --device "$device" --nj "$nj" ${talker:+--talker "$talker"} \
  "$model" "$data" "$dir"
finish "$dir/wav.scp"
