#!/usr/bin/env python3
"""Run jobs on this machine, as Kaldi's run.pl does: run.py [options] JOB=1:N LOG COMMAND..."""

from cr.jobs.local import main

main()
