#!/usr/bin/env bash
# Mix two known talkers' test sentences at 0 dB, and take each talker out of the mixtures again.
# Each condition names a pair of talkers. By default it goes on from stage 0 of run.sh, with VoiceBank's two.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

config=conf/overlap.conf
conditions=p232+p257
default_metrics="wer si_sdr pesq estoi"
last_stage=3
train=
clean=
rirs=
noises=
own_help="  Stages: 0 mix, 1 train a model of each pair, 2 restore, 3 score and report.
  --train DATA        the talkers' clean speech to train on, with utt2spk (default: that of run.sh)
  --clean DATA        their clean test sentences, with utt2spk and text (default: those of run.sh)
  --rirs DIR          room responses to train with (default: simulated)
  --noises DIR        recordings of noise to train with (default: generated)"
. steps/start.sh
train=${train:-$data/train} clean=${clean:-$data/test_demand/clean}

# There is a test set for each talker of a pair. Both hold the same mixtures, and differ in their clean speech.
names=() kept=() pairs=()
for pair in $conditions; do
  [[ $pair =~ ^([^+]+)\+([^+]+)$ ]] || fail "--conditions takes pairs of talkers, such as p232+p257"
  one=${BASH_REMATCH[1]} other=${BASH_REMATCH[2]}
  names+=("${one}_with_$other" "${other}_with_$one") kept+=("$one" "$other") pairs+=("$pair" "$pair")
done

if stage 0 "mix the talkers"; then
  for i in "${!names[@]}"; do local/overlap.py "$clean" "${pairs[i]}" "${kept[i]}" "$data/test_${names[i]}"; done
fi

if stage 1 "train a model of each pair"; then
  for pair in $conditions; do
    local/train_talker.sh "${common[@]}" --rirs "$rirs" --noises "$noises" \
      "$train" "${pair/+/ }" "$data/pairs/$pair" "$exp/pairs/$pair"
  done
fi

if stage 2 "restore"; then
  for i in "${!names[@]}"; do
    x=test_${names[i]} model=$exp/pairs/${pairs[i]}
    steps/enhance.sh "${common[@]}" "$model" "$data/$x" "$exp/everybody/decode_$x"
    steps/enhance.sh "${common[@]}" --talker "${kept[i]}" "$model" "$data/$x" "$exp/one_talker/decode_$x"
  done
  echo "The pair's model with no option, which keeps both talkers." >"$exp/everybody/description"
  echo "The pair's model with --talker, which names the first talker of the condition." >"$exp/one_talker/description"
fi

if stage 3 "score and report"; then
  steps/score_systems.sh "${common[@]}" "${scoring[@]}" --max-scored "$max_scored" \
    --real "${names[*]}" "$data" "$exp" one_talker everybody input
  report overlap
fi
