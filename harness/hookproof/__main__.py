"""`python -m hookproof`"""

import sys

from hookproof.cli import main

if __name__ == "__main__":
    sys.exit(main())
