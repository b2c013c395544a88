#!/bin/sh
# Is the new model better than the old one, on the same questions?
set -e
cd "$(dirname "$0")"
catoni mean scores.csv -c new --minus old --range 0:1 --at-least 0
