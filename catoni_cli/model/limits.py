"""The limits that every layer shares. Help reads them, so this stays free of NumPy."""

MAX_N = 1e15
MIN_EPS = 1e-300
MAX_EPS = 0.5
DEFAULT_EPS = 0.05
MAX_SCALE = 1e150  # its square must be a float
MAX_VALUE = 1e300
MAX_RECORDS = 10_000_000
MAX_GROUPS = 2_000_000
