#!/usr/bin/env bash
# Resample one talker's 48 kHz test sentences to 16 and to 8 kHz, and make the lost band again.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

config=conf/default.conf
conditions="16k 8k"
last_stage=4
train=
clean=
model=
rirs=
noises=
own_help="  Stages: 0 resample, 1 train the default system, 2 train nmf, 3 restore, 4 score and report.
  --train DATA        the talker's clean speech to train on, at 48 kHz
  --clean DATA        their clean test sentences, at 48 kHz
  --model DIR         a model of that talker, to use with its own settings in place of stage 1
  --rirs DIR          room responses to train with (default: simulated)
  --noises DIR        recordings of noise to train with (default: generated)"
. steps/start.sh
[[ -n $train && -n $clean ]] || fail "--train and --clean are needed; see --help"
for band in $conditions; do [[ -f conf/nmf_$band.conf ]] || fail "--conditions: there is no conf/nmf_$band.conf"; done
data=$data/full_band exp=$exp/full_band

if stage 0 "resample the test sentences"; then
  local/full_band.py copy "$train" "$data/train"
  for band in $conditions; do local/full_band.py narrow "$clean" "$band" "$data/test_$band"; done
fi

if [[ -z $model ]] && stage 1 "train the default system"; then
  local/train_talker.sh "${common[@]}" --rirs "$rirs" --noises "$noises" "$data/train" "" \
    "$data/talker" "$exp/twin/model"
fi

if stage 2 "train nmf"; then
  for band in $conditions; do
    steps/train_paper.sh "${common[@]}" --config "conf/nmf_$band.conf" nmf "$data/train" "$exp/nmf/$band"
  done
fi

if stage 3 "restore"; then
  for band in $conditions; do
    x=test_$band
    steps/enhance.sh "${common[@]}" ${model:+--config ""} "${model:-$exp/twin/model}" \
      "$data/$x" "$exp/twin/decode_$x"
    steps/enhance.sh "${common[@]}" --config "conf/nmf_$band.conf" "$exp/nmf/$band" "$data/$x" "$exp/nmf/decode_$x"
  done
fi

if stage 4 "score and report"; then
  read -ra bands <<<"$conditions"
  local/full_band.py report --command "$invocation" "$clean" "$data" "$exp" "${bands[@]}"
fi
