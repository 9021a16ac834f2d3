#!/usr/bin/env bash
# Restore DATA with the base alone. Of --config, only the settings of restoration count.
usage="[--device cuda] [--init BASE_DIR] DATA DECODE_DIR"
init=
# shellcheck source=../../../steps/common.sh
. steps/common.sh
[[ $# -eq 2 ]] || fail "expected $usage"
data=$1 dir=$2

base=${init:-$(cr recipe shipped)}
use_device
begin enhance "$dir/wav.scp" "$base/network" "$data/wav.scp"
rm -f "$dir"/{scores.json,wav.scp}
mkdir -p "$dir/log"
cr recipe settings --restoring "${settings[@]}" >"$dir/log/settings.conf"
run_one "$dir/log/enhance" cr enhance --config "$dir/log/settings.conf" --device "$device" --nj "$nj" \
  "$base" "$data" "$dir"
finish "$dir/wav.scp"
