# No cell before the note has quotes, so splitting at commas will do.
BEGIN { FS = "," }
NR > 1 && $6 == 0 {
    orders[$3]++
    revenue[$3] += $4 * int($5 * 100 + 0.5)
    if ($5 + 0 > top[$3]) top[$3] = $5 + 0
}
END {
    print "city,orders,revenue,top"
    for (city in orders) printf "%s,%d,%.0f,%.2f\n", city, orders[city], revenue[city], top[city]
}
