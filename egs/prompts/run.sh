#!/usr/bin/env bash
# Restore the open-vocabulary talker of Debian's Asterisk prompts. Run this from its own folder.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

. steps/system_options.sh
conditions="clean_amr rev_opus_l20 rev_noise"
prompts=
own_help="  --prompts DIR       the unpacked packages (default: fetched into download/ of the work directory)
$system_help"
. steps/start.sh

if stage 0 "prepare the corpus"; then
  [[ -n $prompts ]] || cr download prompts "$work_dir/download/prompts"
  cr prepare prompts --test-list conf/test.txt --exclude-list conf/not-for-training.txt \
    "${prompts:-$work_dir/download/prompts}" "$data"
fi
remember 0 prompts

. steps/stages.sh
