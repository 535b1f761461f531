SET threads = 2;
COPY (SELECT split_part(split_part(column5, ' ', 2), '?', 1) AS url, count(*) AS hits, sum(column7) AS bytes,
             count(*) FILTER (column6 >= 500) AS errors
      FROM read_csv('input', delim = ' ', quote = '"', header = false) GROUP BY url) TO 'output' (FORMAT csv);
