"""python3 -m tests.chart [-k PATTERN]"""

import sys
import unittest

from scripts.paths import ROOT

where = ["--start-directory", str(ROOT / "tests/chart"), "--top-level-directory", str(ROOT)]
unittest.main(module=None, argv=["tests.chart", "discover", "--verbose", *where, *sys.argv[1:]])
