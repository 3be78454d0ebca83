"""python3 -m tests.first_run"""

import unittest

unittest.main(module="tests.first_run.check", verbosity=2)
