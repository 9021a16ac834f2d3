"""Running arrays of jobs on this machine or on Slurm, by the calling convention of Kaldi's run.pl."""
