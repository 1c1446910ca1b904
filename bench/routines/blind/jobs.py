"""The blind half."""

from bench.routines.jobs import Job

JOBS: list[Job] = []
