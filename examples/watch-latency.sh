#!/bin/sh
# Stop reading as soon as mean latency is shown to be under 150 ms. For a live log, pipe in tail -f.
set -e
cd "$(dirname "$0")"
catoni watch --range 0:1000 --every 50 --at-most 150 < latency.csv
