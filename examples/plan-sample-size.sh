#!/bin/sh
# How many test cases pin an error rate of at most 5% (so a variance of at most 0.0475) to within 0.01?
set -e
cd "$(dirname "$0")"
catoni compare -x 0.01 --range 0:1 --variance 0.0475
