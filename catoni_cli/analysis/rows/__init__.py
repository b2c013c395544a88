"""From named columns to independent units. Files and arrays come the same way."""
