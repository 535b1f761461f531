SET threads = 2;
COPY (SELECT city, count(*) AS orders, sum(quantity * round(price * 100)::BIGINT) AS revenue, max(price) AS top
      FROM read_csv('input') WHERE returned = 0 GROUP BY city) TO 'output' (FORMAT csv);
