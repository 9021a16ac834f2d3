#!/usr/bin/env bash
# Train a base, the model that knows no talker in particular, on many talkers. Run this from its own folder.
# The stages have the numbers of the other recipes. There is no stage 6, since a base has no dictionary to search.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

config=conf/default.conf
conditions="noise rev rev_noise clean_amr rev_opus_l20"
corpus=
held_out=
sample_talkers=
sample_utterances=
rirs=
noises=
init=
own_help="  --corpus LIST       LibriSpeech, LJSpeech, VCTK, CMU ARCTIC, folders with a folder for each talker,
                      or data directories with utt2spk
  --held-out N        the talkers of devel, and those of test (default: 2)
  --sample-talkers N  the talkers that the refiner trains on (default: 10)
  --sample-utterances N  the most utterances of each of those (default: 36)
  --rirs DIR          room responses (default: simulated)
  --noises DIR        recordings of noise (default: generated)
  --init DIR          a base to go on from, such as the shipped one (default: random weights)"
. steps/test_options.sh
. steps/start.sh # parses the options, and defines $data, $exp, $common, `stage` and `remember`
model=$exp/twin

if stage 0 "prepare the corpus"; then
  [[ -n $corpus ]] || fail "name the clean speech with --corpus DIR"
  corpora=("$corpus")
  [[ -e $corpus ]] || read -ra corpora <<<"$corpus"
  cr prepare talkers ${held_out:+--held-out "$held_out"} ${sample_talkers:+--sample-talkers "$sample_talkers"} \
    ${sample_utterances:+--sample-utterances "$sample_utterances"} -- "${corpora[@]}" "$data"
fi
remember 0 corpus held_out sample_talkers sample_utterances
prepare_tests

if stage 1 "damage the held-out talkers"; then
  read -ra names <<<"$conditions"
  for set in devel test; do
    steps/degrade.sh "${common[@]}" --rirs "$rirs" --noises "$noises" --part $set \
      conf/conditions "$data/$set" "${names[@]}"
  done
fi
remember 1 rirs noises

if stage 2 "compute the sample's features"; then
  steps/make_feats.sh "${common[@]}" "$data/train_sample"
fi

remember 3 init
if [[ -n $init ]]; then
  [[ ! $init -ef $exp/base ]] || fail "$init: would be replaced by stage 5; copy it elsewhere, or give another --work-dir"
  echo --from-scratch=false >>"$state/settings.conf"
fi

if stage 3 "train the network on every training talker"; then
  steps/train.sh "${common[@]}" --init "$init" --rirs "$rirs" --noises "$noises" "$data/train" "$model"
fi

if stage 4 "build the sample's dictionary, and train the refiner"; then
  steps/build_dictionary.sh "${common[@]}" "$data/train_sample" "$model"
  steps/train_refiner.sh "${common[@]}" --init "$init" --rirs "$rirs" --noises "$noises" "$data/train_sample" "$model"
fi

if stage 5 "write the base"; then
  local/write_base.sh "${common[@]}" "$model" "$exp/base"
fi

# The held-out talkers get the filter alone, as any talker does from a base. This is no line of the config, because a
# network keeps the settings that it was trained with, and models that are enrolled from it must use their units.
echo --units=false >>"$state/settings.conf"

if stage 7 "restore the held-out talkers"; then
  for x in $(tests); do steps/enhance.sh "${common[@]}" "$model" "$data/$x" "$model/decode_$x"; done
fi

run_outside

if stage 8 "score and report"; then
  steps/score_systems.sh "${common[@]}" "${scoring[@]}" --max-scored "$(sample_size)" \
    --sets "$sets" --conditions "$conditions" --real "$real" "$data" "$exp" twin "${outside[@]}" input clean
  report twin
fi
