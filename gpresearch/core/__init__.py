"""What every other package stands on: settings, registries, randomness and compilation."""
