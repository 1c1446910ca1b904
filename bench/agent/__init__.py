"""Simulated tasks, for attacking the guard and for scoring a model."""
