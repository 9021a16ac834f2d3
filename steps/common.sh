# shellcheck shell=bash
# Sourced by every step, after it has set $usage and its own defaults. Adds the options --cmd, --nj, --config and
# --device, parses the command line, and defines the functions below and those of jobs.sh.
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
arguments=${*@Q}
# shellcheck source=jobs.sh
. steps/jobs.sh
# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
[[ $device =~ ^(cpu|cuda)$ ]] || fail "--device takes cpu or cuda"
[[ $nj =~ ^[1-9][0-9]*$ ]] || fail "--nj takes a number from 1, not '$nj'"
read -ra runner <<<"$cmd"
settings=(${config:+--config "$config"})
depends=() # options of `cr recipe begin` that say what else a product depends on

# begin STEP[:SYSTEM] PRODUCT INPUT...: refuse missing, unfinished and stale inputs, and mark PRODUCT as unfinished.
# A step of your own gives the number of its stage for STEP. Its product then also depends on its script and arguments.
begin() {
  if [[ $1 == [0-8] ]]; then
    cr recipe begin "${settings[@]}" --note "$arguments" -- "$@" "$0"
  else
    cr recipe begin "${settings[@]}" "${depends[@]}" -- "$@"
  fi
}

# begin_or_reuse STEP PRODUCT INPUT...: as begin. But if $reuse is true and PRODUCT is up to date, the step ends here.
begin_or_reuse() {
  local verdict
  ${reuse:?} || { begin "$@"; return; }
  verdict=$(cr recipe begin "${settings[@]}" "${depends[@]}" --reuse -- "$@")
  [[ -z $verdict ]] || { echo "$0: $verdict"; exit 0; }
}

# use_device: for a step that runs a network on --device. Its jobs then ask $cmd for a GPU.
use_device() { [[ $device == cpu ]] || runner+=(--gpu 1); }

# finish PRODUCT...: mark them as whole.
finish() {
  local product
  for product; do
    mv "${product%/*}/.${product##*/}.unfinished" "${product%/*}/.${product##*/}.stamp"
  done
}

# clear_jobs FOLDER: drop what the jobs of a broken step left, in a folder that `begin` has claimed.
clear_jobs() { rm -rf "$1/jobs"; }
