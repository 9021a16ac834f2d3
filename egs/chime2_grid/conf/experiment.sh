# shellcheck shell=bash disable=SC2034
# What run.sh and local/run_baselines.sh restore and score.
conditions="clean_amr rev_amr rev_opus_l20 rev_noise"
grammar=conf/grammar
synthetic_scored=20 # utterances of each set, when the talker is synthetic
