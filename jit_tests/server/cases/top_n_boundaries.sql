-- Checks ORDER BY with LIMIT when the cut falls on NULLs, NaNs, infinities or ties, also when the first pages hold nothing else.
-- RUN: %compare-script %s sort
SET max_parallel_workers_per_gather = 0;
CREATE TABLE score AS SELECT i AS id,
  CASE WHEN i <= 600 THEN 'NaN' WHEN i % 9001 = 0 THEN NULL WHEN i % 7001 = 0 THEN '-Infinity' WHEN i % 6007 = 0 THEN '-0' ELSE ((i * 37) % 1000)::float8 END AS f,
  CASE WHEN i <= 600 THEN NULL WHEN i = 29000 THEN -2147483648 WHEN i = 29001 THEN 2147483647 ELSE (i * 37) % 100 END AS n,
  CASE WHEN i % 8009 = 0 THEN 'NaN' WHEN i % 9973 > 0 THEN round((i % 300) / 3.0, 1 + i % 3) END::numeric AS m,
  CASE WHEN i % 9973 > 0 THEN 'samelongprefix' || (i * 11) % 5000 END COLLATE "C" AS t FROM generate_series(1, 30000) i;
VACUUM ANALYZE score;
SELECT format('SELECT %L AS ord, %s AS lim, count(*), md5(string_agg(s::text, '','')) FROM (SELECT id, %s FROM score WHERE id <> 77 ORDER BY %s, id DESC LIMIT %s) s', c || d, lim, c, c || d, lim)
FROM unnest('{f,n,m,t}'::text[]) c, unnest(ARRAY[' ASC', ' DESC', ' ASC NULLS FIRST', ' DESC NULLS LAST']) d, unnest('{1,5,605}'::int[]) lim ORDER BY c COLLATE "C", d COLLATE "C", lim \gexec
SELECT count(*), sum(id) FROM (SELECT id FROM score ORDER BY n FETCH FIRST 3 ROWS WITH TIES) s;
SELECT id, n FROM score ORDER BY n NULLS FIRST, id OFFSET 597 LIMIT 6;
SELECT k, (SELECT sum(id) FROM (SELECT id FROM score WHERE n >= k ORDER BY n, id LIMIT nullif(k, 90)) s) FROM unnest('{50,0,3,90,1}'::int[]) k ORDER BY 1;
-- Which of the tied rows are kept is the interpreter's choice.
SELECT array_agg(id) FROM (SELECT id FROM score ORDER BY n LIMIT 12) s;
-- A row far outside the top still has its output computed.
SELECT id, 1 / (id - 29998) FROM score ORDER BY n, id LIMIT 2;
BEGIN; DECLARE c SCROLL CURSOR FOR SELECT id, f FROM score ORDER BY f, id LIMIT 6; FETCH 5 c; FETCH BACKWARD 2 c; FETCH ALL c; COMMIT;
