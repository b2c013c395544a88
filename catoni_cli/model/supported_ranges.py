"""The largest and smallest inputs that are supported, and the default failure probability.

The help imports this module, so it must not import NumPy, which would slow down --help.
"""

MAX_N = 1e15  # a sample size; floats hold every whole number up to about 9e15
# eps is the probability that a guarantee fails, which many texts call alpha.
MIN_EPS = 1e-300
MAX_EPS = 0.5
DEFAULT_EPS = 0.05
MAX_SCALE = 1e150  # a range's endpoint, a width or a sigma; its square must be a float
MAX_VALUE = 1e300  # the absolute value of an observation
MAX_RECORDS = 10_000_000  # rows of output
MAX_GROUPS = 2_000_000  # distinct groups in one run
