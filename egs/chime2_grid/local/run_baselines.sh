#!/usr/bin/env bash
# Train the rivals without a dictionary on the twin's data, and add them to the report. It continues from run.sh.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

. conf/experiment.sh
config=
last_stage=2
kinds="mask mapping"
own_help="  Stages: 0 train, 1 restore, 2 score and report.
  --kinds LIST        which rivals (default: '$kinds')"
. steps/start.sh
[[ $kinds =~ ^(mask|mapping|mask\ mapping)$ ]] || fail "--kinds takes mask, mapping or 'mask mapping'"
read -ra systems <<<"$kinds"

if stage 0 "train"; then
  for kind in $kinds; do step train --kind "$kind" "$data/train" "$data/train_mixed" "$exp/$kind"; done
fi

if stage 1 "restore"; then
  for kind in $kinds; do
    for x in $(tests); do step enhance --device cpu "$exp/$kind" "$data/$x" "$exp/$kind/decode_$x"; done
  done
fi

if stage 2 "score and report"; then
  score_and_report "${systems[@]}"
fi
