"""python3 -m tests.node

The modules are chapters of one release's life, so they run in order and stop at a failure.
"""

import sys
import unittest

from scripts import image, node, samples
from scripts.rpm_root import rpm_root
from scripts.servers import servers
from tests.node import programs, rig

CHAPTERS = (
    *("install", "morning", "programs", "monitoring", "upgrade", "learning"),
    *("week", "built_feed", "uninstall"),
)

# Downloads happen here, while there is a network. The second start finds them cached.
samples.installs()
programs.server()
rpm_root("sqlite")
node.isolate()
image.build()

with servers() as running:
    rig.start(running)
    chapters = [f"tests.node.{name}" for name in CHAPTERS]
    suite = unittest.defaultTestLoader.loadTestsFromNames(chapters)
    passed = unittest.TextTestRunner(verbosity=2, failfast=True).run(suite).wasSuccessful()
    if not passed:
        print(rig.diagnosis(), file=sys.stderr)
sys.exit(not passed)
