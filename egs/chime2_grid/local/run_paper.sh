#!/usr/bin/env bash
# Train, run and score the papers' own systems and their baselines. It continues from a finished run.sh.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

. conf/experiment.sh
config=
last_stage=5
sentences=12
own_help="  Stages: 0 damage, 1 train the paper's systems, 2 train mask and mapping, 3 restore, 4 score and report,
  5 score every unit for a few sentences, which --stop-stage 4 leaves out.
  --sentences N       how many stage 5 takes (default: $sentences)"
. steps/start.sh
[[ $sentences =~ ^[1-9][0-9]*$ ]] || fail "--sentences takes a number from 1, not '$sentences'"

# among NAME...: those of these conditions that are to be run.
among() { for name; do [[ " $conditions " != *" $name "* ]] || printf '%s ' "$name"; done; }
coded=$(among clean_amr rev_amr rev_opus_l20) noisy=$(among rev_noise)

# decode MODEL_DIR DATA_NAME SYSTEM [OPTION...]: stages 5 to 7 of run.sh.
decode() {
  step compute_affinities "${@:4}" "$1" "$data/$2" "$exp/$3/decode_$2"
  step viterbi "$1" "$exp/$3/decode_$2"
  step resynthesise "$1" "$data/$2" "$exp/$3/decode_$2"
}

if stage 0 "damage the training sentences, once for each condition"; then
  read -ra names <<<"$conditions"
  step degrade --rirs "$(recall rirs)" --noises "$(recall noises)" --part train \
    --recorded "$([[ -z $(recall chime2) ]] || echo "$chime2_recordings")" conf/conditions "$data/train" "${names[@]}"
fi

if stage 1 "train the paper's systems"; then
  each "$conditions" train_paper --degraded "$data/train_@EACH@" --twin "$exp/twin" \
    paired "$data/train" "$exp/paired/@EACH@"
  each "euclidean nmf" train_paper --device cpu @EACH@ "$data/train" "$exp/@EACH@"
fi

if stage 2 "train mask and mapping"; then
  each "mask mapping" train --kind @EACH@ "$data/train" "$data/train_mixed" "$exp/@EACH@"
fi

if stage 3 "restore"; then
  for x in $(tests); do
    model=$exp/paired/${x#*_}
    decode "$model" "$x" paired
    step viterbi --transitions false --from "$exp/paired/decode_$x" "$model" "$exp/paired_notrans/decode_$x"
    step resynthesise "$model" "$data/$x" "$exp/paired_notrans/decode_$x"
    for kind in euclidean mapping; do step enhance --device cpu "$exp/$kind" "$data/$x" "$exp/$kind/decode_$x"; done
  done
  for x in $(conditions=$coded tests); do step enhance --device cpu "$exp/nmf" "$data/$x" "$exp/nmf/decode_$x"; done
  for x in $(conditions=$noisy tests); do
    step mask "$exp/mask" "$data/$x" "$exp/mask/decode_$x"
    [[ -f $data/$x/utt2clean ]] || continue # recordings without their clean speech have no ideal mask
    step mask --oracle binary --reverberant true "$data/${x%%_*}" "$data/$x" "$exp/oracle_ibm/decode_$x"
    step mask --oracle ratio --reverberant true "$data/${x%%_*}" "$data/$x" "$exp/oracle_irm/decode_$x"
  done
fi

if stage 4 "score and report"; then
  references=$([[ $sets != test ]] || echo "rev rev_8khz")
  ideal=$([[ ! -f $data/test_rev_noise/utt2clean ]] || echo "$noisy")
  score_and_report paired paired_notrans euclidean mapping "nmf:$coded" "mask:$noisy" oracle_{ibm,irm}":$ideal" \
    "input:$references"
fi

if [[ -n $(among rev_opus_l20) ]] && stage 5 "score every unit for $sentences sentences"; then
  sets=few conditions=rev_opus_l20 x=few_rev_opus_l20 model=$exp/paired/rev_opus_l20
  total=$(wc -l <"$data/test_rev_opus_l20/wav.scp")
  cr data subset "$data/test_rev_opus_l20" $((total < sentences ? total : sentences)) "$data/$x"
  cut -d ' ' -f 2 "$data/$x/utt2clean" | sort -u >"$state/few"
  cr data subset --utt-list "$state/few" "$data/test" "$data/few"
  decode "$model" $x paired_exhaustive --dense true
  step rank "$model" "$data/$x" "$data/few" "$exp/paired_exhaustive/decode_$x"
  decode "$model" $x paired
  for kind in euclidean twin; do step enhance --device cpu "$exp/$kind" "$data/$x" "$exp/$kind/decode_$x"; done
  score_and_report paired_exhaustive paired euclidean twin input clean
fi
