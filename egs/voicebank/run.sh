#!/usr/bin/env bash
# Restore the noisy test recordings of VoiceBank-DEMAND with no enrolment, with one minute of each talker's clean speech,
# and with all of it. Run this from its own folder. The stages have the numbers of the other recipes.
#
# THIS IS NOT THE USUAL PROTOCOL. That trains on other talkers, and tests on all 824 sentences of p232 and p257. Here a
# test talker is known, and is enrolled on some of their clean sentences and tested on the others.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

config=conf/default.conf
conditions=demand
default_metrics=all
voicebank=
enrolment=
test_sentences=
rirs=
noises=
init=
own_help="  --voicebank DIR     holds noisy_testset_wav, clean_testset_wav and testset_txt,
                      or else noisy (or demand), clean and text
  --enrolment DIR     clean speech of the same talkers (default: their sentences that are not tested on)
  --test-sentences N  test on each talker's last N sentences (default: 100; with --enrolment, all)
  --rirs DIR          room responses to train with (default: simulated)
  --noises DIR        recordings of noise to train with, never DEMAND's (default: generated)
  --init DIR          the base (default: the shipped one)"
. steps/test_options.sh
. steps/start.sh # parses the options, and defines $data, $exp, $common, `stage` and `remember`
[[ $sets == test ]] || fail "this recipe has no devel set"
invocation+="
# This is not the usual protocol of VoiceBank-DEMAND, so published figures cannot be compared with these.
# Each talker is known, is enrolled on some of their clean sentences, and is tested on others."

if stage 0 "prepare the corpus"; then
  [[ -n $voicebank ]] || fail "name the corpus with --voicebank DIR"
  cr prepare voicebank ${enrolment:+--enrolment "$enrolment"} ${test_sentences:+--test-sentences "$test_sentences"} \
    "$voicebank" "$data"
  echo "VoiceBank-DEMAND's own noisy recordings, at 2.5 to 17.5 dB." >"$data/test_demand/description"
fi
remember 0 voicebank enrolment test_sentences
prepare_tests --systems "enrol_1min enrol_all" --own demand
[[ $conditions =~ ^(demand)?$ ]] || fail "this recipe simulates no conditions; add recordings with --test NAME=DIR"

if stage 3 "train each talker's models"; then
  mapfile -t talkers < <(cut -d ' ' -f 1 "$data/train/spk2utt")
  ((${#talkers[@]})) || fail "$data/train: has no talkers; run again from stage 0"
  for talker in "${talkers[@]}"; do
    local/train_talker.sh "${common[@]}" --rirs "$rirs" --noises "$noises" --init "$init" --seconds 60 \
      "$data/train" "$talker" "$data/enrol_1min/$talker" "$exp/enrol_1min/$talker"
    local/train_talker.sh "${common[@]}" --rirs "$rirs" --noises "$noises" --init "$init" \
      "$data/train" "$talker" "$data/enrol_all/$talker" "$exp/enrol_all/$talker"
  done
  echo "Each talker's own model, trained on the last minute of their enrolment speech." >"$exp/enrol_1min/description"
  echo "Each talker's own model, trained on all of their enrolment speech." >"$exp/enrol_all/description"
fi
remember 3 rirs noises init

if stage 7 "restore"; then
  for x in $(tests); do
    local/enhance_base.sh "${common[@]}" --init "$init" "$data/$x" "$exp/base/decode_$x"
    for system in enrol_1min enrol_all; do
      local/enhance_talkers.sh "${common[@]}" "$data/train" "$exp/$system" "$data/$x" "$exp/$system/decode_$x"
    done
  done
  echo "No enrolment: the base, which has not heard these talkers." >"$exp/base/description"
fi

run_outside

if stage 8 "score and report"; then
  steps/score_systems.sh "${common[@]}" "${scoring[@]}" --max-scored "$max_scored" \
    --conditions "$conditions" --real "$real" "$data" "$exp" base enrol_1min enrol_all "${outside[@]}" input clean
  report twin
fi
