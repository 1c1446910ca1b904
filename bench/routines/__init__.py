"""Routines on real web apps, judged by the apps' own data. See docs/internals/routines.md."""
