"""Real processes under seeded faults, and a check of what callers and phones saw against what was stored."""
