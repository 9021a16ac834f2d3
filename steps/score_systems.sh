#!/usr/bin/env bash
# Score EXP_DIR/<system>/decode_<set>_<condition> for each SYSTEM, against DATA_DIR/<set>. The system `input` is the
# damaged speech, and `clean` the clean. SYSTEM:LIST scores a system on other conditions than --conditions, and
# SYSTEM/<set>_<condition> on that one alone. --real lists real test sets, each of which has its own clean speech.
usage="[--sets LIST] [--conditions LIST] [--real LIST] [options of score.sh] DATA_DIR EXP_DIR SYSTEM[:LIST]..."
sets="test"
conditions=
real=
grammar=
recogniser=
max_scored=
metrics=
language=
# shellcheck source=common.sh
. steps/common.sh
[[ $# -ge 3 && -n $conditions$real ]] || fail "expected $usage"
data=$1 exp=$2
shift 2

# add SYSTEM NAME: add a system's version of the set NAME, such as test_rev_noise, to $pairs.
add() {
  case $1 in
    input) pairs+=("$data/$2" "$exp/input/decode_$2") ;;
    */*) [[ ${1#*/} != "$2" ]] || add "${1%/*}" "$2" ;;
    *) pairs+=("$exp/$1/decode_$2"{,}) ;;
  esac
}

# score REFERENCE NAME: score $pairs, with the logs under NAME.
score() {
  ((${#pairs[@]})) || return 0
  steps/score.sh --cmd "$cmd" --nj "$nj" "${settings[@]}" --grammar "$grammar" --recogniser "$recogniser" \
    --max-scored "$max_scored" ${metrics:+--metrics "$metrics"} ${language:+--language "$language"} \
    "$1" "$exp/log/$2" "${pairs[@]}"
}

for set in $sets; do
  pairs=()
  for system; do
    own=$conditions
    [[ $system != *:* ]] || own=${system#*:} system=${system%%:*}
    for condition in $own; do
      [[ $system != clean ]] || { pairs+=("$data/$set" "$exp/clean/decode_${set}_clean"); break; }
      add "$system" "${set}_$condition"
    done
  done
  score "$data/$set" "$set"
done

for condition in $real; do
  pairs=() reference=$data/test_$condition/clean
  [[ -f $reference/wav.scp ]] || reference=
  for system; do
    case $system in
      clean) pairs+=(${reference:+"$reference" "$exp/clean/decode_test_$condition"}) ;;
      *:*) ;;
      *) add "$system" "test_$condition" ;;
    esac
  done
  score "$reference" "test_$condition"
done
