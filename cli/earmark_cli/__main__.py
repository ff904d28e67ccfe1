import sys

from earmark_cli.main import main

sys.exit(main())
