# shellcheck shell=bash disable=SC2034
# What run.sh and the scripts in local/ restore and score.
conditions="clean_amr rev_amr rev_opus_l20 rev_noise"
grammar=conf/grammar
chime2_recordings="room=reverberated room,noise=isolated" # what they stand for
synthetic_scored=20 # utterances of each set, when the talker is synthetic
