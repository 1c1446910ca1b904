"""The apps and jobs that stay unopened by whoever works on the engine."""
