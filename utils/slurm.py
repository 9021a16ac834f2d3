#!/usr/bin/env python3
"""Run jobs as a Slurm job array: slurm.py [options] JOB=1:N LOG COMMAND..."""

from cr.jobs.slurm import main

main()
