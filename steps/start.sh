# shellcheck shell=bash
# Sourced by a staged script once it has set its own defaults and $own_help. Adds the options that all such scripts
# take, parses the command line, and locks the work directory until the script and its steps have ended.
# shellcheck disable=SC2034
set -euo pipefail

stage=0
stop_stage=${last_stage:-8}
nj=2
device=cpu
work_dir=.
sets="test"
recogniser=
max_scored=
metrics=${default_metrics:-}
language=
# shellcheck source=/dev/null
. ./cmd.sh
# shellcheck source=/dev/null
. ./path.sh

fail() { echo "$0: $1" >&2; exit 1; }

help_message="Usage: $0 [options]
${own_help:?}${test_help:+
$test_help}
  --stage N           the first stage (default: $stage)
  --stop-stage N      the last stage (default: $stop_stage)
  --work-dir DIR      where data/ and exp/ go (default: $work_dir)
  --config FILE       the system's settings (default: ${config:-those of the last run})
  --conditions LIST   the conditions to restore and score (default: '${conditions:?}')
  --sets LIST         test, devel or 'devel test' (default: $sets)
  --nj N              the number of jobs (default: $nj)
  --cmd CMD           what runs them (default: ${cmd:?cmd.sh must set cmd})
  --device NAME       cpu or cuda, for training and affinities (default: $device)
  --recogniser NAME   the Whisper model that scores words (default: that of cr score)
  --metrics LIST      which metrics to compute (default: ${metrics:-those of cr score})
  --language CODE     the language of the speech (default: found from the transcripts)
  --max-scored N      score only a sample of each set"
invocation=$0
[[ -v typed ]] || typed=("$@")
for argument in "${typed[@]}"; do
  [[ $argument =~ ^[[:alnum:]_./=,:-]+$ ]] || argument=${argument@Q}
  invocation+=" $argument"
done
# shellcheck source=jobs.sh
. steps/jobs.sh
# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh

[[ $# -eq 0 ]] || fail "unexpected argument '$1'; see --help"
[[ $stage =~ ^[0-8]$ && $stop_stage =~ ^(0|[1-9][0-9]*)$ ]] || fail "--stage and --stop-stage take a number from 0 to 8"
((stage <= stop_stage)) || fail "--stage $stage comes after --stop-stage $stop_stage"
[[ $nj =~ ^[1-9][0-9]*$ ]] || fail "--nj takes a number from 1, not '$nj'"
[[ $device =~ ^(cpu|cuda)$ ]] || fail "--device takes cpu or cuda"
[[ $max_scored =~ ^([1-9][0-9]*)?$ ]] || fail "--max-scored takes a number from 1, not '$max_scored'"
[[ $sets =~ ^(test|devel|devel\ test|test\ devel)$ ]] || fail "--sets takes test, devel or 'devel test'"
[[ $conditions =~ ^([[:alnum:]_][[:alnum:]_.+-]*( |$))*$ && -n $conditions${test_help:-} ]] ||
  fail "--conditions takes names with spaces between them"
[[ ${system:-twin} =~ ^[a-z][a-z0-9_]*$ ]] || fail "--system takes a name; list your own system's file in \$CR_PLUGINS"
[[ -n $work_dir ]] || fail "--work-dir needs a folder"
for program in cr "${cmd%% *}"; do
  command -v "$program" >/dev/null || fail "cannot find $program; see path.sh and cmd.sh, or run \`make setup\`"
done

[[ $work_dir != -* ]] || work_dir=./$work_dir
data=${work_dir%/}/data exp=${work_dir%/}/exp
state=$exp/.run
[[ -n $config || -f $state/settings.conf ]] || fail "$exp: holds no earlier run; finish ./run.sh first"
all_settings=$(cr recipe settings --config "${config:-$state/settings.conf}")
mkdir -p "$state"
exec 9>>"$state/lock"
python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null ||
  fail "$work_dir: another run is using this work directory"
echo "$all_settings" >"$state/settings.conf"
read -ra runner <<<"$cmd"

# The options that every step takes, and those that scoring adds.
common=(--cmd "$cmd" --nj "$nj" --device "$device" --config "$state/settings.conf")
scoring=(--grammar "${grammar:-}" --recogniser "$recogniser" --metrics "$metrics" --language "$language")

# stage N TITLE: whether stage N is to run.
stage() { ((stage <= $1 && $1 <= stop_stage)) && echo "$0: stage $1: $2 (at $SECONDS s)"; }

# each LIST STEP ARGUMENT...: run a step for each word of LIST, which takes the place of @EACH@. $nj run at once,
# on one core each: small networks gain little from more.
each() {
  tr ' ' '\n' <<<"$1" | xargs -P "$nj" -I @EACH@ "$2" "${common[@]}" --cmd "$cmd --num-threads 1" "${@:3}"
}

# remember N OPTION...: follows stage N. A run that starts later inherits these options, and cannot change them.
remember() {
  local option before
  for option in "${@:2}"; do
    if ((stage <= $1 && $1 <= stop_stage)); then
      printf %s "${!option}" >"$state/$option"
    elif ((stage > $1)) && [[ -f $state/$option ]]; then
      before=$(<"$state/$option")
      [[ -z ${!option} || ${!option} == "$before" || ${!option} -ef $before ]] ||
        fail "stage $1 ran with another --$option (${before:-none}); run again from stage $1"
      printf -v "$option" %s "$before"
    fi
  done
}

# recall OPTION: print the value that run.sh remembered.
recall() { [[ ! -f $state/$1 ]] || cat "$state/$1"; }

# find_recordings LIST: set the array $recordings to the training set's real recordings, of degrade.sh's --recorded LIST.
find_recordings() {
  local pair
  recordings=()
  for pair in $1; do [[ ! -d $data/train_${pair#*=} ]] || recordings+=("$data/train_${pair#*=}"); done
}

# takes_mixed: whether $system trains on stored damaged copies. The twin damages speech as it trains.
takes_mixed() {
  local takes
  takes=$(cr recipe takes "${system:?}") || exit
  [[ " $takes " == *" mixed "* ]]
}

# sample_size: print how many utterances of each set to score, or nothing for all of them.
sample_size() {
  if [[ -z $max_scored && -f $data/test/synthetic ]]; then echo "${synthetic_scored:-}"; else echo "$max_scored"; fi
}

# report NAME: write RESULTS.md and the page to listen to. They show the latest command given under each NAME.
report() {
  local file=$state/invocation
  [[ $1 == twin ]] || file+=.$1
  echo "$invocation" >"$file"
  cr report --config "$state/settings.conf" --command "$(cat "$state"/invocation*)" --data "$data" "$exp"
}

# tests: print the name of each set to restore, such as test_rev_noise.
tests() {
  local set condition
  for set in $sets; do
    for condition in $conditions; do echo "${set}_$condition"; done
  done
  for condition in ${real:-}; do echo "test_$condition"; done
}
