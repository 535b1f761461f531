#!/bin/sh
# Simulates four sizes of job on 1 to 256 cores. Prints the tables, and draws docs/reference/microgrid-speedup.svg.
set -eu
farm=$(cd "$(dirname "$0")" && pwd)
inputs=$(mktemp -d)
trap 'rm -r "$inputs"' EXIT
cd "$inputs"
echo '{<jobs=2048>, <turns=11111>, <skew=1>}' > 11111-turns
echo '{<jobs=10000>, <turns=1111>, <skew=1>}' > 1111-turns
echo '{<jobs=50000>, <turns=111>, <skew=1>}' > 111-turns
echo '{<jobs=100000>, <turns=11>, <skew=1>}' > 11-turns
snetc bench --target microgrid "$farm/chip_farm.snet" "$farm/boxes.c" \
    -i 11111-turns -i 1111-turns -i 111-turns -i 11-turns \
    --cores 1,4,16,64,256 --svg "$farm/../../../docs/reference/microgrid-speedup.svg"
