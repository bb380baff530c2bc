"""`python -m gpresearch`."""

import sys

from gpresearch.cli import main

if __name__ == "__main__":
    sys.exit(main())
