#!/bin/sh
# Simulates microgrid.txt as it is, and with a crowd with and without windows. Prints the tables, and draws speedup.svg.
set -eu
example=$(cd "$(dirname "$0")" && pwd)
inputs=$(mktemp -d)
trap 'rm -r "$inputs"' EXIT
cd "$inputs"
cp "$example/microgrid.txt" even
sed 's/<crowd=[0-9]*>/<crowd=75>/' even > crowded
sed 's/<every=[0-9]*>/<every=0>/' crowded > crowded-no-windows
snetc bench --target microgrid --dialect classic "$example/plasma.snet" "$example/boxes.c" "$example/balancer.c" \
    -i even -i crowded -i crowded-no-windows --cores 1,8,64 --svg "$example/speedup.svg"
