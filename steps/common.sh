# shellcheck shell=bash
# Sourced by every step, after it has set $usage and its own defaults. Adds --cmd, --nj, --config and --device, and parses.
set -euo pipefail

cmd=utils/run.py
nj=2
config=
device=cpu

fail() { echo "$0: $1" >&2; exit 1; }

# shellcheck disable=SC2034
help_message="Usage: $0 [--cmd CMD] [--nj N] [--config FILE] ${usage:?}"
if [[ -f path.sh ]]; then
  # shellcheck source=/dev/null
  . ./path.sh
fi
# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
[[ $device =~ ^(cpu|cuda)$ ]] || fail "--device takes cpu or cuda"
[[ $nj =~ ^[1-9][0-9]*$ ]] || fail "--nj takes a number from 1, not '$nj'"
read -ra runner <<<"$cmd"
settings=(${config:+--config "$config"})

# begin STEP[:KIND] PRODUCT INPUT...: refuse missing, unfinished and stale inputs, and mark PRODUCT as unfinished.
begin() { cr recipe begin "${settings[@]}" -- "$@"; }

# use_device: for a step that runs a network on --device. Its jobs then ask $cmd for a GPU.
use_device() { [[ $device == cpu ]] || runner+=(--gpu 1); }

# finish PRODUCT...
finish() {
  local product
  for product; do
    mv "${product%/*}/.${product##*/}.unfinished" "${product%/*}/.${product##*/}.stamp"
  done
}

# run_one LOG COMMAND...: one job, with all the cores.
run_one() { "${runner[@]}" "$1.log" "${@:2}"; }

# run_jobs LOG COMMAND...: $nj jobs, each told its share.
run_jobs() { "${runner[@]}" "JOB=1:$nj" "$1.JOB.log" "${@:2}" --job JOB --nj "$nj"; }

# clear_jobs FOLDER: drop what the jobs of a broken step left, in a folder that `begin` has claimed.
clear_jobs() { rm -rf "$1/jobs"; }
