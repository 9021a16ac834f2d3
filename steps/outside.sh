#!/usr/bin/env bash
# Make DECODE_DIR the restoration of DATA by an outside system: by a --command, or from a --folder of finished audio.
# It is kept as it is while DATA, the folder, the command and the files that the command names stay the same.
usage="--command COMMAND|--folder DIR DATA DECODE_DIR"
command=
folder=
reuse=true
# shellcheck source=common.sh
. steps/common.sh
[[ $# -eq 2 && ${command:+1}${folder:+1} == 1 ]] || fail "expected $usage"
data=$1 dir=$2

if [[ -n $command ]]; then
  source=(--command "$command") depends=("${source[@]}")
  use_device
else
  source=(--folder "$folder") depends=(--note "finished audio")
  # The audio was copied, so its folder may since have been deleted.
  [[ -e $folder || ! -f $dir/.wav.scp.stamp ]] || exit 0
fi
begin_or_reuse outside "$dir/wav.scp" "$data/wav.scp" ${folder:+"$folder"}
rm -f "$dir/scores.json"
run_one "$dir/log/outside" cr recipe outside "${source[@]}" "$data" "$dir"
finish "$dir/wav.scp"
