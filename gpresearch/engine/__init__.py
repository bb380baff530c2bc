"""One run: its settings, its toolbox, the loop, and what it leaves behind."""
