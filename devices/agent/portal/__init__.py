"""Takes the calls of phones that run the Portal app, and runs an agent for each."""
