#!/usr/bin/env bash
# Analysis-by-synthesis against direct masking, on sentences in noise at six SNRs. It continues from a finished run.sh.
# shellcheck source-path=SCRIPTDIR/.. disable=SC2034
set -euo pipefail

. conf/experiment.sh
config=
noises=
masks="estimated own oracle"
concat=true
network_steps=800
own_help="  Stages: 0 mix, 1 recognisers, 2 masks, 3 restored audio, 4 tune, 5 decode, 6 report.
  --noises DIR        recordings of noise (default: those of run.sh, or else generated noise)
  --masks LIST        any of estimated (by the shipped base), own (by exp/twin) and oracle (default: '$masks')
  --concat BOOL       also start from the audio that the masks' model restores (default: $concat)
  --network-steps N   the length of the neural recogniser's training (default: $network_steps)"
. steps/start.sh
[[ $masks =~ ^((estimated|own|oracle)( |$))+$ ]] || fail "--masks takes estimated, own and oracle, with spaces between"
[[ $masks != *own* || -d $exp/twin ]] || fail "$exp/twin: no such model; finish ./run.sh, or leave own out of --masks"
noises=${noises:-$(recall noises)}
for name in train devel test; do
  [[ -f $data/$name/text ]] || fail "$data/$name/text: no such file; this experiment needs transcripts"
done
dir=$exp/abys conf=conf/abys
network=$dir/network.safetensors

job() { run_one "$dir/log/$1" "${@:2}"; }
tables() { echo "ark,scp:$1.ark,$1.scp"; }
gather() { for n in $(seq "$nj"); do cat "$1.$n.$2"; done >"$1.$2"; }

# choose MASK SET: set the arrays $model, which makes such masks, and $masked and $doubts, which are options of cr abys.
choose() {
  model=() masked=(--masks "scp:$dir/masks/$2_$1.scp") doubts=()
  [[ $1 != own ]] || model=("$exp/twin")
  [[ $1 == oracle ]] || doubts=(--doubts "scp:$dir/doubts/$2_$1.scp")
}

# tune SYSTEM OPTION...
tune() { job "tune_$1" cr abys-tune "${masked[@]}" "${@:2}" "$dir/recogniser" "$dir/devel_part" "$dir/tuned/$1.conf"; }

tune_mask() {
  local direct=(--config "$dir/tuned/$1_direct.conf") grid=("--mask-floor=0.01,0.02,0.05,0.1")
  [[ $1 == oracle ]] || grid=("--mask-floor=0,0.05" "--mask-exponent=0.75,1,1.4")
  choose "$1" devel
  tune "$1_direct" --config $conf/direct.conf "${grid[@]}"
  tune "$1_control" --config $conf/direct.conf "${direct[@]}" --decoder-widening=0.1,0.2,0.4
  tune "$1_gmm" "${direct[@]}" "${doubts[@]}" --alpha=0.5,0.75
  tune "$1_abys" "${direct[@]}" "${doubts[@]}" --guide "$network" --guide-share=0.8,1
  [[ $1 == own ]] || tune "$1_published" "${direct[@]}" --config $conf/published.conf --alpha=0.1,0.3
}

# decode SYSTEM DATA OPTION...
decode() {
  local out=$dir/$1
  rm -f "$out/hyp.txt"
  run_jobs "$dir/log/decode_$1" cr abys "${@:3}" \
    --text "$out/hyp.$JOB.txt" "$dir/recogniser" "$2" "$(tables "$out/feats.$JOB")"
  gather "$out/feats" scp
  gather "$out/hyp" txt
}

decode_mask() {
  choose "$1" test
  local direct=("$data/test_abys" "${masked[@]}" --config "$dir/tuned/$1_direct.conf")
  local published=("${direct[@]}" --config "$conf/published.conf" --config "$dir/tuned/$1_published.conf")
  local guided=("${direct[@]}" --config "$dir/tuned/$1_abys.conf" --guide "$network")
  decode "$1_direct" "${direct[@]}" --config $conf/direct.conf
  decode "$1_control" "${direct[@]}" --config $conf/direct.conf --config "$dir/tuned/$1_control.conf"
  decode "$1_network" "${direct[@]}" --config $conf/direct.conf --network "$network"
  decode "$1_gmm" "${direct[@]}" "${doubts[@]}" --config "$dir/tuned/$1_gmm.conf"
  decode "$1_abys" "${guided[@]}" "${doubts[@]}"
  [[ $1 == own ]] || decode "$1_published" "${published[@]}"
  if [[ $1 == oracle ]]; then
    decode "$1_linear" "${published[@]}" --axis=linear
  elif $concat; then
    decode "$1_concat" "${guided[@]}" "${doubts[@]}" --start "scp:$dir/concat/$1.scp"
  fi
  if [[ $1 == estimated ]]; then
    decode "$1_undoubting" "${guided[@]}"
    decode "$1_gradient" "${direct[@]}" "${doubts[@]}" --network "$network" --iterations=4
  fi
}

if stage 0 "mix devel and test with noise"; then
  for name in devel test; do
    job "mix_$name" cr mix-noise ${noises:+--noises "$noises"} --part $name "$data/$name" "$data/${name}_abys"
  done
  total=$(wc -l <"$data/devel_abys/text")
  cr data subset --first "$data/devel_abys" $((total < 300 ? total : 300)) "$dir/devel_part"
fi

if stage 1 "train a GMM on clean speech, and a network on masked speech"; then
  job recogniser cr align --cmvn utterance --feats-config $conf/mfcc.conf ${grammar:+--lm "$grammar"} \
    "$data/train" "$dir/recogniser"
  job network cr abys-train --steps "$network_steps" ${noises:+--noises "$noises"} \
    "$dir/recogniser" "$data/train" "scp:$dir/recogniser/ali.scp" "$network"
fi

if stage 2 "make masks"; then
  for mask in $masks; do
    for name in devel test; do
      choose "$mask" $name
      made=${name}_$mask noisy=$data/test_abys
      [[ $name == test ]] || noisy=$dir/devel_part
      if [[ $mask == oracle ]]; then
        job "masks_$made" cr oracle-mask --feats-config $conf/mfcc.conf "$noisy" "$data/$name" \
          "$(tables "$dir/masks/$made")"
      else
        run_jobs "$dir/log/masks_$made" cr compute-masks --write-doubts "$(tables "$dir/doubts/$made.$JOB")" \
          "${model[@]}" "$noisy" "$(tables "$dir/masks/$made.$JOB")"
        gather "$dir/masks/$made" scp
        gather "$dir/doubts/$made" scp
      fi
    done
  done
fi

if $concat && stage 3 "restore the test set"; then
  for mask in ${masks/oracle/}; do
    choose "$mask" test
    job "concat_$mask" cr enhance --nj "$nj" "${model[@]}" "$data/test_abys" "$dir/concat/$mask"
    job "concat_feats_$mask" cr compute-feats --type mfcc --config $conf/mfcc.conf "scp:$dir/concat/$mask/wav.scp" \
      "$(tables "$dir/concat/$mask")"
  done
fi

if stage 4 "tune on devel"; then
  for mask in $masks; do tune_mask "$mask"; done
fi

if stage 5 "repair and decode the test set"; then
  decode clean "$data/test" --config $conf/direct.conf
  decode noisy "$data/test_abys" --config $conf/direct.conf
  for mask in $masks; do decode_mask "$mask"; done
fi

if stage 6 "report"; then
  cr abys-report --command "$invocation" "$dir" "$data/test_abys" "$data/test"
fi
