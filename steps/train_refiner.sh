#!/usr/bin/env bash
# Train the network that fits the chosen units to the input.
usage="[--device cuda] CLEAN MIXED MODEL_DIR"
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 3 ]] || fail "expected $usage"
clean=$1 mixed=$2 dir=$3

use_device
begin train_refiner "$dir/refiner" "$dir/network" "$dir/dictionary" "$clean/wav.scp" "$mixed/wav.scp"
run_one "$dir/log/refiner" cr train-refiner --device "$device" "$clean" "$mixed" "$dir"
finish "$dir/refiner"
