#!/bin/sh
# Did more users sign up in the variant than in the control, and by what factor?
set -e
cd "$(dirname "$0")"
catoni mean signups.csv -c signed_up --binary --by arm --versus control --at-least 0
catoni mean signups.csv -c signed_up --binary --by arm --versus control --ratio
