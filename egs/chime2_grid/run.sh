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
also_made="rev rev_8khz"
own_help="  --grid DIR          the GRID corpus (default: a synthetic talker)
  --chime2 DIR        CHiME-2 track 1, for its own room and noise; --grid then adds clean references
  --speaker N         the talker (default: 3, or the only one)
  --sentences N       how many the synthetic talker speaks (default: 300)
$system_help"
. steps/start.sh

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

# 1 damage, 2 features and alignments, 3 train, 4 dictionary, 5 affinities, 6 Viterbi, 7 resynthesis, 8 scores
. steps/stages.sh
