"""`python -m parser` is the `arcbeam` command."""

import sys

from parser.cli.main import main

sys.exit(main())
