# shellcheck shell=bash
# Stages 1 to 8 of every recipe. run.sh sources this once $data/{train,devel,test} exist, and may first set:
#   $also_made   conditions to make of the test set, but not to restore
#   $recorded    WHAT=NAME pairs: the real recordings $data/<set>_NAME stand for WHAT (see degrade.sh)
#   $grammar     a slot grammar for scoring
# shellcheck disable=SC2154
model=$exp/twin
transcribed() { [[ -s $data/train/text || -n $ctm ]]; }

if stage 1 "make damaged copies"; then
  sources=(--rirs "$rirs" --noises "$noises") recordings=()
  for pair in ${recorded:-}; do [[ ! -d $data/train_${pair#*=} ]] || recordings+=("$data/train_${pair#*=}"); done
  read -ra names <<<"$conditions"
  step degrade "${sources[@]}" --recorded "${recorded:-}" --part devel conf/conditions "$data/devel" "${names[@]}"
  for name in ${also_made:-}; do [[ " $conditions " == *" $name "* ]] || names+=("$name"); done
  step degrade "${sources[@]}" --recorded "${recorded:-}" --part test conf/conditions "$data/test" "${names[@]}"
  step degrade_train "${sources[@]}" "$data/train" "$data/train_mixed" "${recordings[@]}"
fi
remember 1 rirs noises

if stage 2 "compute features, and align"; then
  transcribed || [[ -z $lexicon$lm ]] || fail "$data/train: has no \`text\`, which --lexicon and --lm need"
  step make_feats "$data/train_mixed"
  step make_feats "$data/train"
  if transcribed; then step align --lexicon "$lexicon" --lm "$lm" --ctm "$ctm" "$data/train" "$exp/ali"; fi
fi
remember 2 lexicon lm ctm
alignment=$(if transcribed; then echo "$exp/ali"; fi)

if stage 3 "train the affinity network"; then
  step train --alignment "$alignment" --init "$init" "$data/train" "$data/train_mixed" "$model"
fi
remember 3 init

if stage 4 "build the dictionary, and train the refiner"; then
  step build_dictionary --alignment "$alignment" "$data/train" "$model"
  step train_refiner "$data/train" "$data/train_mixed" "$model"
fi

if stage 5 "dump affinities"; then
  for x in $(tests); do step compute_affinities --dense "$dense" "$model" "$data/$x" "$model/decode_$x"; done
fi

if stage 6 "find the best paths"; then
  for x in $(tests); do step viterbi "$model" "$model/decode_$x"; done
fi

if stage 7 "resynthesise"; then
  for x in $(tests); do step resynthesise "$model" "$data/$x" "$model/decode_$x"; done
fi

if stage 8 "score and report"; then
  rm -f "$state/invocation"
  score_and_report twin input clean
  echo "$invocation" >"$state/invocation" # scripts that continue from here show it with their own
fi
