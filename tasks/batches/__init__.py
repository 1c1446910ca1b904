"""Unattended work: rows in, one task a row on whichever phone is free, results out.

in         `sheets` reads files, `template` fills prompts, `plans` checks both, `creating` stores them
the loop   `jobs` is what Celery calls; `dispatch` starts a row, `following` acts on its task by the rules in
           `outcomes`, `approval` and `pausing`; `finishing` ends a batch, and `retention` deletes it
people     `controls`, `retrying`, `progress`, `record` (what rows did) and `pages`
out        `results` reads what a row brought back, `export` writes files, `reporting` tells other programs
routines   `replaying` runs a plan on one, `offering` proposes one from a batch's first rows
schedules  `schedules` stores them, `timetable` says when, `firing` starts their batches

Locks are taken in one order: the device, then the batch, which guards its rows, then its routine.
No transaction takes two batches.
"""
