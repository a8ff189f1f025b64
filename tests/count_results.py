"""Prints how many tests of a JUnit report passed, failed and were skipped."""

import sys
from collections import Counter
from xml.etree import ElementTree

counts = Counter()
for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    tags = {child.tag for child in case}
    counts["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else ""] += 1
print(counts[""], counts["failed"], counts["skipped"])
