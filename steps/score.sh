#!/usr/bin/env bash
# Write OUT_DIR/scores.json for each DATA. An utterance is compared with the one of REFERENCE that its utt2clean names,
# or else with the one of the same id. REFERENCE may be "", for recordings that have no clean version.
# LOG_DIR/score_cache keeps every result, so that no audio is scored twice.
usage="[--grammar FILE] [--recogniser NAME] [--language CODE] [--metrics 'NAME...'] [--max-scored N]
  REFERENCE LOG_DIR DATA OUT_DIR [DATA OUT_DIR]..."
grammar=
recogniser=
language=
metrics=
max_scored=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -ge 4 && $(($# % 2)) -eq 0 ]] || fail "expected $usage"
reference=$1 logs=$2
shift 2

sets=() products=()
while (($#)); do
  begin score "$2/scores.json" "$1/wav.scp" ${reference:+"$reference/wav.scp"} ${grammar:+"$grammar"}
  products+=("$2/scores.json")
  sets+=(--set "$1" "$2/scores.json")
  shift 2
done
rm -f "${products[@]}"
mkdir -p "$logs"
score=(cr score ${grammar:+--grammar "$grammar"} ${recogniser:+--recogniser "$recogniser"})
score+=(${language:+--language "$language"} ${metrics:+--metrics "$metrics"})
score+=(${max_scored:+--max-utterances "$max_scored"} --cache "$logs/score_cache")
run_jobs "$logs/score" "${score[@]}" ${reference:+--reference "$reference"} --partial --allow-unpaired "${sets[@]}"
# A metric that a set cannot have would otherwise show only as a dash in the report.
for ((job = 1; job <= nj; job++)); do grep -m 5 'gets no metric' "$logs/score.$job.log" >&2 || true; done
finish "${products[@]}"
