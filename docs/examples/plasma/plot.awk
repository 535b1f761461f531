# Draws the records of a run with <dump=1> as an SVG: the last phase space, and the field's energy.

function value(label,    text) {
    text = $0
    sub(".*[{ <]" label "=([(]double[)])?", "", text)
    return text + 0
}

function text(x, y, anchor, words) {
    printf "<text x='%d' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, words
}

function frame(left, title, low, high, across, end) {
    printf "<rect x='%d' y='30' width='360' height='260' fill='none' stroke='#57606a'/>\n", left
    text(left + 180, 20, "middle", title)
    text(left - 5, 40, "end", high); text(left - 5, 290, "end", low)
    text(left, 306, "middle", 0); text(left + 180, 306, "middle", across)
    text(left + 360, 306, "middle", sprintf("%.3g", end))
}

/<particles=/ {
    t = value("t"); decades[t] = log(value("energy")) / log(10)
    if (!steps || decades[t] > most) most = decades[t]
    if (t > steps) steps = t
}

/^[{]v=/ {
    x[++count] = value("x"); v[count] = value("v")
    if (x[count] > width) width = x[count]
    if (v[count] ^ 2 > fastest ^ 2) fastest = sqrt(v[count] ^ 2)
}

END {
    print "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 860 320' font-family='sans-serif' font-size='13'>"
    print "<rect width='860' height='320' fill='white'/>"
    fastest = int(fastest) + 1
    frame(45, "Velocity after the last step", -fastest, fastest, "position", width)
    printf "<path stroke='#0969da' stroke-width='1.4' d='"
    for (n = 1; n <= count; n++) printf "M%.1f %.1fh1.4", 45 + 359 * x[n] / width, 160 - 130 * v[n] / fastest
    print "'/>"
    top = int(most + 100) - 99
    frame(480, "Field energy", "1e" top - 8, "1e" top, "time", steps / 10)
    printf "<polyline fill='none' stroke='#cf222e' stroke-width='1.5' points='"
    for (t = 1; t <= steps; t++) {
        below = top - decades[t] < 8 ? top - decades[t] : 8
        printf "%.1f,%.1f ", 480 + 360 * t / steps, 30 + 260 * below / 8
    }
    print "'/>\n</svg>"
}
