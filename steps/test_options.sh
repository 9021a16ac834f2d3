# shellcheck shell=bash
# Sourced by run.sh before start.sh. Takes the options that repeat, --test and --also, out of the command line, and
# defines the functions that serve them.
# shellcheck disable=SC2034,SC2154
test_help="  --test NAME=DIR     also restore and score the real recordings in DIR; may repeat
  --test-clean NAME=DIR  their clean speech, or 'none' (default: a folder 'clean' beside DIR, or the corpus)
  --test-text NAME=FILE  their transcripts (default: a file 'text' in or beside DIR, or the clean speech's)
  --also SYSTEM=COMMAND  compare with an outside program; may repeat. It gets an input and an output folder as its
                      last arguments, or as {in} and {out}. With {in_file} and {out_file}, it runs for each file
  --also SYSTEM/CONDITION=DIR  compare with finished audio; may repeat"
export CR_CALLERS_PATH=${CR_CALLERS_PATH:-$PATH}

typed=("$@") additions=() others=()
while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case ${1//_/-} in
    --test | --test-clean | --test-text | --also)
      [[ $# -ge 2 ]] || { echo "$0: $1 needs a value" >&2; exit 1; }
      additions+=("${1//_/-}=$2")
      ;;
    *) others+=("${@:1:2}") ;;
  esac
  shift $(($# > 1 ? 2 : 1))
done
set -- "${others[@]}"

# prepare_tests [OPTION...]: follows stage 0. Write $data/test_NAME for each --test, and keep its clean speech out of
# training. Sets $real to their names, and the array $outside to the SYSTEM/SET of each run of an outside system.
prepare_tests() {
  local plan
  real='' outside=() outside_runs=()
  ((stage > 0)) || { additions=("${default_tests[@]}" "${additions[@]}") && set -- --fresh "$@"; }
  if [[ ${#additions[@]} -gt 0 || -f $state/additions.json ]]; then
    [[ ! -f conf/conditions ]] || set -- --defined conf/conditions "$@"
    plan=$(cr recipe tests "$@" --conditions "$conditions" --sets "$sets" "${additions[@]}" "$data" "$exp")
    eval "$plan"
  fi
  [[ -n $conditions$real ]] || fail "there is nothing to restore; give --conditions or --test"
}

# run_outside: goes between stages 7 and 8, and runs with either. What is up to date is kept.
run_outside() {
  local i system x
  ((stop_stage >= 7)) || return 0
  for i in "${!outside[@]}"; do
    system=${outside[i]%/*} x=${outside[i]#*/}
    echo "$0: outside system $system on $x (at $SECONDS s)"
    steps/outside.sh "${common[@]}" "${outside_runs[i]}" "$data/$x" "$exp/$system/decode_$x" ||
      fail "$system failed; mend it and run again with --stage 8, or leave it out with --stage 8 --also $system="
  done
}
