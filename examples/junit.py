"""Print the results in some JUnit XML reports as CSV, with a row for each run of a test."""

import csv
import sys
from xml.etree import ElementTree

table = csv.writer(sys.stdout)
table.writerow(["test", "failed"])
for path in sys.argv[1:]:
    for case in ElementTree.parse(path).iter("testcase"):
        tags = {child.tag for child in case}
        if "skipped" not in tags:
            name = f"{case.get('classname')}.{case.get('name')}"
            table.writerow([name, bool(tags & {"failure", "error"})])
