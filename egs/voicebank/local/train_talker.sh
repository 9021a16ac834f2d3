#!/usr/bin/env bash
# Make CLEAN a TALKER's part of TRAIN, or only its last --seconds, and give it to `cr train`.
# A model that is up to date is kept.
usage="[--seconds N] [--init MODEL_DIR] [--rirs DIR] [--noises DIR] TRAIN TALKER CLEAN MODEL_DIR"
seconds=
init=
rirs=
noises=
reuse=true
# shellcheck source=../../../steps/common.sh
. steps/common.sh
[[ $# -eq 4 ]] || fail "expected $usage"
train=$1 talker=$2 clean=$3 dir=$4

base=${init:-$(cr recipe shipped)} depends=(--note "$talker $seconds")
use_device
begin_or_reuse train:twin "$dir/network" "$train/wav.scp" "$base"/{network,refiner}/part.json \
  ${rirs:+"$rirs"} ${noises:+"$noises"}
local/talkers.py enrolment ${seconds:+--seconds "$seconds"} -- "$train" "$talker" "$clean"
run_one "$dir/log/train" cr train "${settings[@]}" --device "$device" ${init:+--init "$init"} \
  ${rirs:+--rirs "$rirs"} ${noises:+--noises "$noises"} "$clean" "$dir"
finish "$dir/network"
