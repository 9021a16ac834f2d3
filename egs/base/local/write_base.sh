#!/usr/bin/env bash
# Write BASE_DIR, which holds the networks of MODEL_DIR and none of its speech.
# shellcheck source-path=SCRIPTDIR/..
usage="MODEL_DIR BASE_DIR"
. steps/common.sh
[[ $# -eq 2 ]] || fail "expected $usage"
model=$1 dir=$2

[[ ! -e $dir/dictionary ]] || fail "$dir: holds a talker's model; name another folder"
begin 5 "$dir/refiner" "$model/network" "$model/refiner"
cr recipe base "$model" "$dir"
finish "$dir/refiner"
