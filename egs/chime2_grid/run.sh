#!/usr/bin/env bash
# Restore one talker of GRID. Run this from its own folder.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

. steps/system_options.sh
. conf/experiment.sh
grid=
chime2=
speaker=
sentences=
also_made="rev rev_8khz" # conditions of the test set that the listening tests need, and that are not restored
own_help="  --grid DIR          the GRID corpus (default: a synthetic talker)
  --chime2 DIR        CHiME-2 track 1, for its own room and noise; --grid then adds clean references
  --speaker N         the talker (default: 3, or the only one)
  --sentences N       how many the synthetic talker speaks (default: 300)
$system_help"
. steps/test_options.sh
. steps/start.sh # parses the options, and defines $data, $exp, $common, `stage` and `remember`

if stage 0 "prepare the corpus"; then
  if [[ -n $chime2 ]]; then
    cr prepare chime2 ${grid:+--grid "$grid"} ${speaker:+--speaker "$speaker"} "$chime2" "$data"
  else
    [[ -n $grid ]] || local/speak_grid.py ${sentences:+--sentences "$sentences"} "$work_dir/download/synthetic"
    cr prepare grid ${speaker:+--speaker "$speaker"} "${grid:-$work_dir/download/synthetic}" "$data"
  fi
fi
remember 0 grid chime2 speaker sentences
[[ -z $chime2 ]] || recorded=$chime2_recordings
find_recordings "${recorded:-}"
prepare_tests

if stage 1 "damage the devel and test sets"; then
  read -ra names <<<"$conditions"
  for set in devel test; do
    if [[ $set == test ]]; then
      for name in $also_made; do [[ " $conditions " == *" $name "* ]] || names+=("$name"); done
    fi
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
