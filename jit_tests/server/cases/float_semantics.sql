-- Guards PostgreSQL's float rules: NaN equals itself and sorts last, -0 equals 0, overflow and underflow
-- are errors, and sums are added in row order at the width of their type.
-- RUN: %compare-script %s scan aggregate project
\pset null '~'
SET synchronize_seqscans = off; SET max_parallel_workers_per_gather = 0;
CREATE TABLE f (id int NOT NULL, r float4, d float8, e float8);
INSERT INTO f SELECT g, v[g % 9 + 1], v[g / 9 % 9 + 1], v[g / 81 % 9 + 1]
FROM generate_series(0, 2915) g, CAST('{NaN,-0,0,Infinity,-Infinity,0.1,-2.5,NULL,16777217}' AS float8[]) v;
-- A NaN with the other sign bit.
UPDATE f SET d = -d, r = -r WHERE id % 2 = 0 AND id > 2000 AND d = 'NaN';
ANALYZE f;
SELECT format('SELECT %L, count(*), sum(id) FROM f WHERE %1$s', format(x, op))
FROM unnest(ARRAY['d %s ''NaN''', 'r %s ''NaN''::float4', 'd %s ''-0''', 'd %s ''Infinity''', 'r %s 0.1::float8', 'r %s d', 'd %s e']) WITH ORDINALITY a(x, p),
  unnest('{=,<>,<,<=,>,>=}'::text[]) WITH ORDINALITY b(op, o) ORDER BY p, o \gexec
SELECT count(*) FROM f WHERE NOT d < 1;
SELECT count(*) FROM f WHERE d IN ('NaN', 0);
SELECT count(*) FROM f WHERE d IS NOT DISTINCT FROM e;
SELECT d, count(*), min(r), max(r) FROM f GROUP BY d ORDER BY d;
SELECT count(DISTINCT d), count(DISTINCT r), min(d), max(d), sum(d), avg(d) FROM f;
SELECT min(d), max(d), sum(d), avg(d), var_pop(d) FROM f WHERE d = 'NaN';
SELECT max(d), sum(d), avg(d), stddev(d) FROM f WHERE d > 0 AND d < 'NaN';
SELECT min(d), max(d), min(r), max(r) FROM f WHERE d = 0 AND r = 0;
SELECT min(d), max(d), min(r), max(r) FROM f WHERE d = 0 AND r = 0 AND id BETWEEN 20 AND 2845;
SELECT sum(d), sum(r), avg(d) FROM f WHERE d::text = '-0' AND r::text = '-0';
SELECT md5(string_agg(concat_ws(' ', d + e, d - r, d * e, -d, abs(r), d / nullif(e, 0), greatest(d, e), least(d, r)), ',' ORDER BY id)) FROM f;
SELECT count(*), sum(d / e) FROM f WHERE d = 'NaN' AND e = 0;
SELECT sum(d / e) FROM f WHERE d = 0.1 AND e = 0;

CREATE TABLE s (id int NOT NULL, k int2, r float4, d float8, huge float8, tiny float8, rh float4);
INSERT INTO s SELECT g, g % 3, 1.0 / g + g % 7 * 30011, CASE g % 37 WHEN 5 THEN 3e17 WHEN 22 THEN -3e17 ELSE g / 7.0 END,
  CASE WHEN g % 4 IN (1, 2) THEN 1.5e308 ELSE -1.5e308 END, 1e-200, 3e38 FROM generate_series(1, 8000) g;
ANALYZE s;
SELECT sum(d), sum(r), sum(r::float8) FROM s;
SELECT avg(d), avg(r) FROM s WHERE id > 3;
SELECT avg(d), stddev(d), var_pop(d), sum(d), var_samp(r) FROM s;
SELECT k, sum(d), sum(r), avg(r), sum(d * r + d), sum(r * r) FROM s WHERE id % 5 <> 0 GROUP BY k ORDER BY k;
-- A fused multiply-add would leave a residue here.
SELECT sum(d * 0.1::float8 - d / 10), sum(r - r::float8), sum(r::float8 + -r) FROM s;
-- The running sum overflows although the total would not.
SELECT sum(huge) FROM s;
SELECT sum(huge) FROM s WHERE id % 2 = 0;
SELECT avg(huge) FROM s WHERE id % 2 = 0;
SELECT sum(rh) FROM s;
SELECT avg(rh) FROM s;
SELECT count(*) FROM s WHERE tiny * tiny = 0;
SELECT count(*) FROM s WHERE tiny / huge = 0;
SELECT count(*) FROM s WHERE huge * 2 > 0;
SELECT max(tiny::float4) FROM s;
SELECT max(d::int4) FROM s;
SELECT sum((id / 2::float8)::int4), sum((-id / 2::float4)::int2), sum(d::int8) FROM s;
