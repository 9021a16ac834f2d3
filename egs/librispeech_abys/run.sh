#!/usr/bin/env bash
# Analysis-by-synthesis on read English in noise, with a recogniser that Kaldi trains and runs.
# Run this from its own folder, with Kaldi's programs on PATH.
# shellcheck source-path=SCRIPTDIR disable=SC2034
set -euo pipefail

. ./cmd.sh
. ./path.sh
stage=0
stop_stage=6
work_dir=.
train=
held_out=
noises=
lexicon=
lm_text=
set="test"
train_words=60000
devel_words=2500
test_words=2500
leaves=1200
gaussians=10000
network_steps=4500
help_message="Usage: $0 --train DIR --held-out DIR [options]
  Stages: 0 prepare, 1 Kaldi's models, 2 network, 3 mix, 4 direct masking, 5 analysis-by-synthesis, 6 report.
  --train DIR         a part of LibriSpeech, or a data directory, to train on
  --held-out DIR      another, with talkers that neither it nor the shipped base has, such as dev-clean
  --noises DIR        recordings of noise (default: generated noise)
  --lexicon FILE      pronunciations (default: CMUdict)
  --lm-text FILE      more text for the language model, a sentence on each line, from other books than the held-out
  --set NAME          what stages 3 to 6 work on: test, or devel for tuning (default: $set)
  --train-words N     the speech for the acoustic models; 10000 words are about an hour (default: $train_words)
  --devel-words N     (default: $devel_words)
  --test-words N      (default: $test_words)
  --leaves N          the most pdfs of the triphones (default: $leaves)
  --gaussians N       their Gaussians (default: $gaussians)
  --network-steps N   the length of the network's training (default: $network_steps)
  --stage N           the first stage (default: $stage)
  --stop-stage N      the last stage (default: $stop_stage)
  --work-dir DIR      where data/ and exp/ go (default: $work_dir)
  --cmd CMD           what runs the jobs (default: $cmd)"
invocation="$0 $*"
. steps/jobs.sh
. utils/parse_options.sh

fail() { echo "$0: $1" >&2; exit 1; }
[[ $# -eq 0 ]] || fail "unexpected argument '$1'; see --help"
[[ $set =~ ^(test|devel)$ ]] || fail "--set takes test or devel"
[[ $stage$stop_stage =~ ^[0-6]{2}$ ]] || fail "--stage and --stop-stage take a number from 0 to 6"
command -v gmm-latgen-faster >/dev/null || fail "cannot find Kaldi's programs, such as gmm-latgen-faster, on PATH"
read -ra runner <<<"$cmd"
data=$work_dir/data exp=$work_dir/exp
model=$exp/kaldi/tri network=$exp/network.safetensors noisy=$data/${set}_abys dir=$exp/abys
[[ $set == test ]] || dir+=_$set
masks=(--masks "scp:$dir/masks.scp" --config conf/direct.conf)

stage() { ((stage <= $1 && $1 <= stop_stage)) && echo "$0: stage $1: $2 (at $SECONDS s)"; }
tables() { echo "ark,scp:$1.ark,$1.scp"; }

# features SYSTEM DATA OPTION...
features() {
  rm -f "$dir/$1/hyp.txt"
  run_one "$dir/log/features_$1" cr abys --mfcc-config conf/mfcc.conf "${@:3}" "$model" "$2" "$(tables "$dir/$1/feats")"
}

# decode SYSTEM SCALE LM_WEIGHT DATA FEATURES OPTION...
decode() { run_one "$dir/log/decode_$1" local/decode.sh "$2" "$3" "$model" "$4" "$dir/$5" "$dir/$1" "${@:6}"; }

if stage 0 "prepare the corpus, the lexicon and the language model"; then
  [[ -n $train && -n $held_out ]] || fail "name the speech with --train DIR and --held-out DIR"
  local/prepare_data.py --train-words "$train_words" --devel-words "$devel_words" --test-words "$test_words" \
    "$train" "$held_out" "$data"
  local/prepare_lang.py ${lexicon:+--lexicon "$lexicon"} ${lm_text:+--lm-text "$lm_text"} "$data/all/text" "$data/lang"
fi

if stage 1 "train Kaldi's models on clean speech"; then
  run_one "$exp/log/mfcc" cr compute-feats --type mfcc --config conf/mfcc.conf "scp:$data/train/wav.scp" \
    "$(tables "$data/train/feats")"
  cr data subset --utt-list "$data/mono/utt2spk" "$data/train" "$data/train_mono"
  run_one "$exp/log/kaldi" local/train_kaldi.sh "$leaves" "$gaussians" "$data/train_mono" "$data/train" "$data/lang" \
    "$exp/kaldi"
fi

if stage 2 "train the network on Kaldi's alignments"; then
  run_one "$exp/log/network" cr abys-train --mfcc-config conf/mfcc.conf --steps "$network_steps" \
    ${noises:+--noises "$noises"} "$model" "$data/train" "ark:$model/pdfs.ark" "$network"
fi

# The weights of the language model below, and the settings in conf/, were chosen on devel.
if stage 3 "mix $set with noise, and decode it with and without"; then
  run_one "$dir/log/mix" cr mix-noise ${noises:+--noises "$noises"} --part "$set" --once --snr 0 --snr 5 --snr 10 \
    "$data/$set" "$noisy"
  features clean "$data/$set" --iterations=0
  decode clean 0.07 14 "$data/$set" clean
  features noisy "$noisy" --iterations=0
  decode noisy 0.07 14 "$noisy" noisy
fi

if stage 4 "mask with the shipped base, and decode with each recogniser"; then
  run_one "$dir/log/masks" cr compute-masks --write-doubts "$(tables "$dir/doubts")" "$noisy" "$(tables "$dir/masks")"
  features estimated_direct "$noisy" "${masks[@]}" --iterations=0
  decode estimated_direct 0.07 14 "$noisy" estimated_direct
  decode estimated_control 0.07 12 "$noisy" estimated_direct --widening 0.1
  decode estimated_network 0.1 10 "$noisy" estimated_direct --network "$network"
fi

if stage 5 "repair the features, and decode them with Kaldi's GMM"; then
  masks+=(--doubts "scp:$dir/doubts.scp")
  features estimated_abys "$noisy" "${masks[@]}" --config conf/guided.conf --guide "$network" \
    --lattices "ark:$dir/estimated_network/lat.ark"
  decode estimated_abys 0.07 14 "$noisy" estimated_abys
  features estimated_gmm "$noisy" "${masks[@]}" --config conf/gmm.conf --lattices "ark:$dir/estimated_direct/lat.ark"
  decode estimated_gmm 0.07 13 "$noisy" estimated_gmm
fi

if stage 6 "report"; then
  cr abys-report --command "$invocation" "$dir" "$noisy" "$data/$set"
fi
