#!/bin/sh
# A PAC-Bayes certificate from reported figures, then the best one for a table of losses.
set -e
cd "$(dirname "$0")"
catoni pacbayes --risk 0.03 --kl 5000 -n 60000
catoni pacbayes losses.csv --range 0:1
