#!/usr/bin/env bash
# Make CLEAN the dictionary of the network in MODEL_DIR.
usage="[--alignment DIR] CLEAN MODEL_DIR"
alignment=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 2 ]] || fail "expected $usage"
clean=$1 dir=$2

begin build_dictionary "$dir/dictionary" "$dir/network" "$clean/wav.scp" ${alignment:+"$alignment/ali.ark"}
run_one "$dir/log/dictionary" cr build-dictionary ${alignment:+--alignment "$alignment"} "$clean" "$dir"
finish "$dir/dictionary"
