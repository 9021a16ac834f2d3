#!/usr/bin/env bash
# Restore the talkers of your own corpus. Run this from its own folder.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

. steps/system_options.sh
corpus=
text=
degraded=
rirs=
noises=
grammar=
conditions="clean_amr rev_opus_l20 rev_noise"
own_help="  --corpus DIR        clean speech: a folder of audio or a Kaldi data directory
  --text FILE         transcripts (default: the corpus's own, if it has any)
  --degraded DIR      real damaged recordings of the same utterances; adds the condition 'recorded'
  --grammar FILE      a slot grammar for scoring (default: free decoding)
$system_help"
. steps/start.sh

if stage 0 "prepare the corpus"; then
  [[ -n $corpus ]] || fail "name the clean speech with --corpus DIR"
  cr prepare folder ${text:+--text "$text"} "$corpus" "$data"
  [[ -z $degraded ]] || cr prepare recordings "$degraded" "$data"
fi
remember 0 corpus text degraded
if [[ -n $degraded ]]; then
  recorded="recorded=raw"
  [[ " $conditions " == *" recorded "* ]] || conditions+=" recorded"
fi

# 1 damage, 2 features and alignments, 3 train, 4 dictionary, 5 affinities, 6 Viterbi, 7 resynthesis, 8 scores
. steps/stages.sh
