"""What is to be run: the typed study, how Hydra composes it, and its plan."""
