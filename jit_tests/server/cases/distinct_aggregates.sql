-- Checks DISTINCT aggregates with differing filters, with values that are equal but stored differently, and with too little memory.
-- RUN: %compare-script %s aggregate
SET max_parallel_workers_per_gather = 0;
CREATE TABLE stock AS SELECT i AS id, nullif(i % 9, 8) AS shop, nullif((i * 31) % 2503, 0) AS item, i % 7 AS qty, round((i % 40) / 4.0, 2 + i % 3) AS price,
  CASE i % 101 WHEN 0 THEN 'NaN' WHEN 1 THEN '-0' WHEN 2 THEN 0 ELSE power(1.7::float8, i % 61) * (1 - i % 2 * 2) END::float8 AS f,
  CASE i % 2 WHEN 0 THEN make_interval(days => i % 5 * 30) ELSE make_interval(months => i % 5) END AS span, ('t' || i % 13 || repeat(' ', i % 3))::bpchar AS tag
FROM generate_series(1, 40000) i;
VACUUM ANALYZE stock;
CREATE VIEW checks AS SELECT shop, count(DISTINCT item) a, count(DISTINCT item) FILTER (WHERE qty = 0) b, count(DISTINCT item) FILTER (WHERE qty > 0) c,
  count(DISTINCT CASE WHEN qty = 0 THEN item END) d, sum(DISTINCT item) FILTER (WHERE qty > 99) e, sum(item) f, sum(DISTINCT price) g, avg(DISTINCT qty) h,
  count(DISTINCT f) i, sum(DISTINCT f) FILTER (WHERE f <> 'NaN') j, count(DISTINCT span) k, count(DISTINCT tag) l, count(DISTINCT (qty, item)) m FROM stock GROUP BY shop;
SELECT * FROM checks ORDER BY shop;
SET work_mem = '64kB';
SELECT * FROM checks ORDER BY shop;
SELECT array_agg(DISTINCT nullif(qty, 3)), string_agg(DISTINCT tag::text, ',' ORDER BY tag::text DESC), count(DISTINCT id) FROM stock;
SELECT count(DISTINCT item), sum(DISTINCT item), array_agg(DISTINCT item) FROM stock WHERE id < 0;
SELECT qty, shop, count(DISTINCT item) FROM stock WHERE qty < 2 AND shop < 2 GROUP BY ROLLUP (qty, shop) ORDER BY 1, 2;
SELECT count(*), sum(n) FROM (SELECT item, qty, count(*) n FROM stock GROUP BY 1, 2) s;
RESET work_mem;
-- A group shows the key of its first row.
SELECT price, span, count(*), sum(qty) FROM stock WHERE price < 1 GROUP BY 1, 2 ORDER BY 1, 2;
SELECT f, count(*) FROM stock WHERE f = 0 OR f = 'NaN' GROUP BY 1 ORDER BY 1;
