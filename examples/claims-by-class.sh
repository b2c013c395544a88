#!/bin/sh
# Mean claim in each class, with heavy tails. The three intervals hold together.
set -e
cd "$(dirname "$0")"
catoni mean claims.csv --by class --sigma 15 --joint --plot
