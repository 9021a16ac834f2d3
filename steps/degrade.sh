#!/usr/bin/env bash
# Write CLEAN_<name>, a damaged copy of CLEAN, for each named condition. --recorded is a list of WHAT=NAME: the
# recordings CLEAN_NAME stand for the condition WHAT, or for first effects such as room,noise.
usage="[--rirs DIR] [--noises DIR] [--part devel|test] [--recorded LIST] CONDITIONS CLEAN NAME..."
rirs=
noises=
part="test"
recorded=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -ge 2 ]] || fail "expected $usage"
conditions=$1 clean=${2%/}
shift 2
(($#)) || exit 0

inputs=("$clean/wav.scp" "$conditions" ${rirs:+"$rirs"} ${noises:+"$noises"}) options=() folders=() outputs=()
for pair in $recorded; do
  real=${clean}_${pair#*=}
  if [[ -d $real ]]; then
    inputs+=("$real/wav.scp") options+=(--recorded "${pair%=*}" "$real")
  else
    echo "$0: there is no $real, so '${pair%=*}' is simulated"
  fi
done
for name; do
  begin degrade "${clean}_$name/wav.scp" "${inputs[@]}"
  clear_jobs "${clean}_$name"
  folders+=("${clean}_$name") outputs+=(--also "$name" "${clean}_$name/jobs/$JOB")
done
run_jobs "$clean/log/degrade" cr degrade "${settings[@]}" ${rirs:+--rirs "$rirs"} ${noises:+--noises "$noises"} \
  --part "$part" "${options[@]}" "$conditions" "$1" "$clean" "${outputs[@]:2}"
cr recipe merge --nj "$nj" "${folders[@]}"
for folder in "${folders[@]}"; do finish "$folder/wav.scp"; done
