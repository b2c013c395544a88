#!/bin/sh
# A stand-in for a flaky test. It takes a seed, and fails for about 2% of seeds.
checksum=$(echo "$1" | cksum)
[ $((${checksum%% *} % 50)) -ne 0 ]
