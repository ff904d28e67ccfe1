"""`python -m earmark_cli`, which the installed configurations of agents run."""

import sys

from earmark_cli.main import main

sys.exit(main())
