#!/usr/bin/env bash
# Keep both ears, and compare the beamformer with the channels' mean. It continues from a finished run.sh.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

. conf/experiment.sh
config=
conditions="ears_directional ears_diffuse"
last_stage=2
own_help="  Stages: 0 damage, 1 beamform and restore, 2 score and report."
. steps/start.sh
model=$exp/twin

if stage 0 "damage the sentences at both ears"; then
  read -ra names <<<"$conditions"
  for set in $sets; do
    steps/degrade.sh "${common[@]}" --rirs "$(recall rirs)" --noises "$(recall noises)" --part "$set" \
      conf/conditions_binaural "$data/$set" "${names[@]}"
  done
fi

if stage 1 "beamform and restore"; then
  for x in $(tests); do
    local/enhance_channels.sh "${common[@]}" beamform-only "$model" "$data/$x" "$exp/beamformer/decode_$x"
    local/enhance_channels.sh "${common[@]}" mean "$model" "$data/$x" "$exp/twin_mean/decode_$x"
    steps/enhance.sh "${common[@]}" "$model" "$data/$x" "$model/decode_$x"
  done
  echo "The beamformer alone, guided by the default system's mask." >"$exp/beamformer/description"
  echo "The default system on the mean of the two ears, with no beamformer." >"$exp/twin_mean/description"
fi

if stage 2 "score and report"; then
  steps/score_systems.sh "${common[@]}" "${scoring[@]}" --max-scored "$(sample_size)" \
    --sets "$sets" --conditions "$conditions" "$data" "$exp" input beamformer twin_mean twin
  report binaural
fi
