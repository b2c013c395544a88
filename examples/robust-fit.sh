#!/bin/sh
# A line and three clusters, from data with gross errors in them.
set -e
cd "$(dirname "$0")"
catoni fit regress houses.csv --target price --plot
catoni fit kmeans points.csv -k 3 --plot
