#!/bin/sh
# Simulates microgrid.txt with and without windows. Prints the tables, and draws speedup.svg.
set -eu
tables=$(mktemp -d)
trap 'rm -r "$tables"' EXIT
for every in 0 10; do
    sed "s/<every=[0-9]*>/<every=$every>/" microgrid.txt > "$tables/input"
    snetc bench --target microgrid --dialect classic plasma.snet boxes.c balancer.c \
        -i "$tables/input" --cores 1,4,16,64 > "$tables/$every"
    cat "$tables/$every"
done
awk '
    FNR == 1 { curve++; x = 0 }
    /^cores=/ {
        x += 110; y = 230 - 30 * $NF; last[curve] = y
        points[curve] = points[curve] (x - 70) "," y " "
        if (curve == 1) labels = labels "<text x=\"" (x - 70) "\" y=\"248\" text-anchor=\"middle\">" substr($1, 7) "</text>\n"
    }
    END {
        print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 500 275\" width=\"500\" font-family=\"sans-serif\" font-size=\"13\">"
        print "<rect width=\"500\" height=\"275\" fill=\"white\"/>\n" labels "<text x=\"190\" y=\"268\">cores</text>"
        for (n = 0; n <= 7; n++)
            printf "<path d=\"M40 %d h330\" stroke=\"#d0d7de\"/><text x=\"14\" y=\"%d\">%d×</text>\n", 230 - 30 * n, 234 - 30 * n, n
        split("#cf222e #0969da", colours); split("without with", names)
        for (n = 1; n <= 2; n++) {
            printf "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\"/>\n", points[n], colours[n]
            printf "<text x=\"378\" y=\"%d\" fill=\"%s\">%s windows</text>\n", last[n] + 4, colours[n], names[n]
        }
        print "</svg>"
    }' "$tables/0" "$tables/10" > speedup.svg
