#!/usr/bin/env bash
# Write MIXED, the damaged copies of CLEAN that the baselines train on, with any real RECORDINGS of it.
usage="[--rirs DIR] [--noises DIR] [--reuse true] CLEAN MIXED [RECORDINGS...]"
rirs=
noises=
reuse=false
# shellcheck source=common.sh
. steps/common.sh
[[ $# -ge 2 ]] || fail "expected $usage"
clean=$1 mixed=$2
shift 2

options=(${rirs:+--rirs "$rirs"} ${noises:+--noises "$noises"})
for real; do options+=(--degraded "$real"); done
begin_or_reuse degrade_train "$mixed/wav.scp" "$clean/wav.scp" ${rirs:+"$rirs"} ${noises:+"$noises"} "$@"
clear_jobs "$mixed"
seconds=$(cr data seconds "$clean")
options+=(--seconds "$seconds")
run_jobs "$mixed/log/degrade" cr degrade-train "${settings[@]}" "${options[@]}" "$clean" "$mixed/jobs/$JOB"
cr recipe merge --nj "$nj" "$mixed"
finish "$mixed/wav.scp"
