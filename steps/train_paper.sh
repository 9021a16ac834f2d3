#!/usr/bin/env bash
# Train a system of the paper, with its dictionary. paired learns from --degraded, and takes shortlists from --twin.
usage="[--device cuda] [--degraded DATA] [--twin MODEL_DIR] paired|euclidean|nmf CLEAN MODEL_DIR"
degraded=
twin=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 3 ]] || fail "expected $usage"
kind=$1 clean=$2 dir=$3

use_device
begin "train:$kind" "$dir/network" "$clean/wav.scp" ${degraded:+"$degraded/wav.scp"} ${twin:+"$twin/network"}
run_one "$dir/log/train" cr train-paper --kind "$kind" "${settings[@]}" --device "$device" \
  ${degraded:+--degraded "$degraded"} ${twin:+--twin "$twin"} "$clean" "$dir"
finish "$dir/network"
