"""Operators' rules for the guard: always ask, or never ask, before one control in one app."""
