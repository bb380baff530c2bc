"""Studies: the TOML file, running its configurations over seeds, and the stored results."""
