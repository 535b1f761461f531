{
    query = index($7, "?")
    url = query ? substr($7, 1, query - 1) : $7
    hits[url]++
    bytes[url] += $10
    errors[url] += $9 >= 500
}
END {
    print "url,hits,bytes,errors"
    for (url in hits) printf "%s,%d,%.0f,%d\n", url, hits[url], bytes[url], errors[url]
}
