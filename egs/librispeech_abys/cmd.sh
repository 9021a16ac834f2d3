# shellcheck shell=bash
# What runs the jobs. For a cluster: "utils/slurm.py --partition cpu --mem 2G". Kaldi's run.pl and queue.pl also serve.
export cmd="utils/run.py"
