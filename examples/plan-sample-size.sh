#!/bin/sh
# How many test cases pin a rate down to within 0.01, and how many show that 95% is at least 93%?
set -e
catoni plan --binary -x 0.01
catoni plan --expect 0.95 --at-least 0.93 --power 0.8,0.9
