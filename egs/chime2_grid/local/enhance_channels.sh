#!/usr/bin/env bash
# As steps/enhance.sh, but restore the mean of the channels, or beamform them and do not restore.
# shellcheck source-path=SCRIPTDIR/..
usage="mean|beamform-only MODEL_DIR DATA DECODE_DIR"
. steps/common.sh
[[ $# -eq 4 && $1 =~ ^(mean|beamform-only)$ ]] || fail "expected $usage"
way=$1 model=$2 data=$3 dir=$4

parts=("$model"/*/part.json)
use_device
begin 7 "$dir/wav.scp" "${parts[@]%/*}" "$data/wav.scp"
rm -f "$dir"/{scores.json,wav.scp}
run_one "$dir/log/enhance" cr enhance "${settings[@]}" --device "$device" --nj "$nj" "--$way" "$model" "$data" "$dir"
finish "$dir/wav.scp"
