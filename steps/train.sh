#!/usr/bin/env bash
# Train the twin network, or the baseline mask or mapping. A broken run goes on from its checkpoint.
usage="[--device cuda] [--kind twin|mask|mapping] [--alignment DIR] [--init MODEL_DIR] CLEAN MIXED MODEL_DIR"
kind=twin
alignment=
init=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 3 ]] || fail "expected $usage"
clean=$1 mixed=$2 dir=$3

[[ ! $init -ef $dir ]] || fail "$init: would be replaced by its own fine-tuning; copy it elsewhere first"
inputs=("$clean/wav.scp" "$mixed/wav.scp" ${alignment:+"$alignment/ali.ark"} ${init:+"$init/network/part.json"})
[[ ! -f $mixed/feats.scp ]] || inputs+=("$mixed/feats.scp")
program=(train-baseline --kind "$kind")
[[ $kind != twin ]] || program=(train-twin ${alignment:+--alignment "$alignment"} ${init:+--init "$init"})
use_device
begin "train:$kind" "$dir/network" "${inputs[@]}"
run_one "$dir/log/train" cr "${program[@]}" "${settings[@]}" --device "$device" "$clean" "$mixed" "$dir"
finish "$dir/network"
