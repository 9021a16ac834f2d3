#!/usr/bin/env bash
# Restore each utterance of DATA with the model MODELS/<talker> of its talker, who must be one of TRAIN's.
usage="[--device cuda] TRAIN MODELS DATA DECODE_DIR"
# shellcheck source=../../../steps/common.sh
. steps/common.sh
[[ $# -eq 4 ]] || fail "expected $usage"
train=$1 models=$2 data=$3 dir=$4

parts=()
while read -r talker _; do parts+=("$models/$talker"/{network,dictionary,refiner}); done <"$train/spk2utt"
use_device
begin enhance "$dir/wav.scp" "${parts[@]}" "$data/wav.scp"
rm -f "$dir"/{scores.json,wav.scp}
clear_jobs "$dir"
present=$(local/talkers.py share "$train" "$data" "$dir/jobs/in")
mapfile -t talkers <<<"$present"
for job in "${!talkers[@]}"; do
  run_one "$dir/log/enhance.${talkers[job]}" cr enhance "${settings[@]}" --device "$device" --nj "$nj" \
    "$models/${talkers[job]}" "$dir/jobs/in/$((job + 1))" "$dir/jobs/$((job + 1))"
done
cr recipe merge --nj "${#talkers[@]}" "$dir"
finish "$dir/wav.scp"
