#!/usr/bin/env bash
# Write OUT_DIR/scores.json for each DATA. REFERENCE serves for itself, and for each DATA that has a utt2clean.
usage="[--grammar FILE] [--recogniser NAME] [--max-scored N] REFERENCE LOG_DIR DATA OUT_DIR [DATA OUT_DIR]..."
grammar=
recogniser=
max_scored=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -ge 4 && $(($# % 2)) -eq 0 ]] || fail "expected $usage"
reference=$1 logs=$2
shift 2

paired=() unpaired=() products=()
while (($#)); do
  begin score "$2/scores.json" "$1/wav.scp" "$reference/wav.scp" ${grammar:+"$grammar"}
  products+=("$2/scores.json")
  if [[ -f $1/utt2clean || $1 == "$reference" ]]; then
    paired+=(--set "$1" "$2/scores.json")
  else
    unpaired+=(--set "$1" "$2/scores.json")
  fi
  shift 2
done
rm -f "${products[@]}"
mkdir -p "$logs"
score=(cr score ${grammar:+--grammar "$grammar"} ${recogniser:+--recogniser "$recogniser"})
score+=(${max_scored:+--max-utterances "$max_scored"})
((${#paired[@]} == 0)) || run_jobs "$logs/score" "${score[@]}" --reference "$reference" --partial "${paired[@]}"
((${#unpaired[@]} == 0)) || run_jobs "$logs/score_unpaired" "${score[@]}" "${unpaired[@]}"
finish "${products[@]}"
