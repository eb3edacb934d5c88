"""For jobs, which start with the running Python and need no `headscope` on the path."""

import sys

from . import main

sys.exit(main())
