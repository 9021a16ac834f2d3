#!/usr/bin/env bash
# Restore the talkers of your own corpus. Run this from its own folder.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

. steps/system_options.sh
corpus=
speaker=
text=
degraded=
rirs=
noises=
grammar=
default_tests=()
conditions="clean_amr rev_opus_l20 rev_noise"
own_help="  --corpus DIR        clean speech: a folder of audio, a Kaldi data directory, LibriSpeech, LJSpeech, VCTK
                      or CMU ARCTIC
  --speaker NAME      take only this talker of the corpus
  --text FILE         transcripts (default: the corpus's own, if it has any)
  --degraded DIR      real damaged recordings of the corpus, to train on; adds the condition 'recorded'
  --grammar FILE      a slot grammar for scoring (default: free decoding)
$system_help"
. steps/test_options.sh
. steps/start.sh # parses the options, and defines $data, $exp, $common, `stage` and `remember`

if stage 0 "prepare the corpus"; then
  [[ -n $corpus ]] || fail "name the clean speech with --corpus DIR"
  cr prepare folder ${text:+--text "$text"} ${speaker:+--speaker "$speaker"} "$corpus" "$data"
  [[ -z $degraded ]] || cr prepare recordings "$degraded" "$data"
fi
remember 0 corpus speaker text degraded
if [[ -n $degraded ]]; then
  recorded="recorded=raw"
  [[ " $conditions " == *" recorded "* ]] || conditions+=" recorded"
fi
find_recordings "${recorded:-}"
prepare_tests

if stage 1 "damage the devel and test sets"; then
  read -ra names <<<"$conditions"
  for set in devel test; do
    steps/degrade.sh "${common[@]}" --rirs "$rirs" --noises "$noises" --recorded "${recorded:-}" --part $set \
      conf/conditions "$data/$set" "${names[@]}"
  done
fi
remember 1 rirs noises

if stage 2 "compute features, and align"; then
  steps/make_feats.sh "${common[@]}" "$data/train"
  if [[ -s $data/train/text || -n $lexicon$lm$ctm ]]; then
    steps/align.sh "${common[@]}" --lexicon "$lexicon" --lm "$lm" --ctm "$ctm" "$data/train" "$exp/ali"
  fi
fi
remember 2 lexicon lm ctm
alignment=
[[ ! -s $data/train/text && -z $ctm ]] || alignment=$exp/ali
model=$exp/$system

if stage 3 "train $system"; then
  mixed=
  if takes_mixed; then
    mixed=$data/train_mixed
    steps/make_mixed.sh "${common[@]}" --rirs "$rirs" --noises "$noises" "$data/train" "$mixed" "${recordings[@]}"
  fi
  steps/train.sh "${common[@]}" --system "$system" --alignment "$alignment" --init "$init" \
    --rirs "$rirs" --noises "$noises" "$data/train" "$mixed" "${recordings[@]}" "$model"
fi

if [[ $system == twin ]]; then
  remember 3 init

  if stage 4 "build the dictionary, and train the refiner"; then
    steps/build_dictionary.sh "${common[@]}" --alignment "$alignment" "$data/train" "$model"
    steps/train_refiner.sh "${common[@]}" --alignment "$alignment" --init "$init" \
      --rirs "$rirs" --noises "$noises" "$data/train" "${recordings[@]}" "$model"
  fi

  if stage 5 "dump affinities"; then
    for x in $(tests); do
      steps/compute_affinities.sh "${common[@]}" --dense "$dense" "$model" "$data/$x" "$model/decode_$x"
    done
  fi

  if stage 6 "find the best paths"; then
    for x in $(tests); do steps/viterbi.sh "${common[@]}" "$model" "$model/decode_$x"; done
  fi

  if stage 7 "resynthesise"; then
    for x in $(tests); do steps/resynthesise.sh "${common[@]}" "$model" "$data/$x" "$model/decode_$x"; done
  fi
elif stage 7 "restore"; then
  for x in $(tests); do steps/enhance.sh "${common[@]}" "$model" "$data/$x" "$model/decode_$x"; done
fi

run_outside

if stage 8 "score and report"; then
  steps/score_systems.sh "${common[@]}" "${scoring[@]}" --max-scored "$(sample_size)" \
    --sets "$sets" --conditions "$conditions" --real "$real" "$data" "$exp" "$system" "${outside[@]}" input clean
  report "$system"
fi
