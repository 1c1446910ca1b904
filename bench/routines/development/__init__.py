"""The apps and jobs that the engine is developed on."""
