"""make audit: how often each interval misses the truth, as a multiple of eps. Above 1 is a failure."""

import sys

from tests.audit import classifiers, designs, means

failures = means.main() + designs.main() + classifiers.main()
print(f"\nFAILED: {', '.join(failures)}" if failures else "\nEvery guarantee held.")
sys.exit(bool(failures))
