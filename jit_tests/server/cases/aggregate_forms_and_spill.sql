-- Guards FILTER, DISTINCT and ORDER BY aggregates, shared transition states, empty and all-NULL input,
-- grouping sets, and hash aggregation that spills to disk.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE a (id int NOT NULL, few int2, many int, label varchar(20), i int, b int8, n numeric, f float8, ok bool, nothing int);
INSERT INTO a SELECT g, nullif(g % 5, 4), nullif(g * 7919 % 4001, 0) - 2000, 'label ' || g % 1500, CASE WHEN g % 5 <> 3 THEN nullif(g % 101 - 50, 7) END,
  g * 100000000003, round(g / 3.0, g % 3), g / 4.0, nullif(g % 3, 2) = 1, NULL FROM generate_series(1, 12000) g;
ANALYZE a;
SELECT count(*), count(nothing), sum(nothing), avg(nothing), min(nothing), bool_and(nothing > 0) FROM a;
SELECT count(*), count(i), sum(i), sum(b), avg(n), max(f), min(label) FROM a WHERE i > 999;
SELECT few, count(*) FROM a WHERE i > 999 GROUP BY few;
SELECT count(*) FILTER (WHERE ok), count(*) FILTER (WHERE NOT ok), count(*), sum(i) FILTER (WHERE i > 0), sum(i), sum(n) FILTER (WHERE nothing = 1) FROM a;
SELECT sum(i), avg(i), var_pop(i), sum(b), avg(b), sum(n), avg(n), variance(n), stddev(n), avg(f), stddev(f), var_pop(f) FROM a;
SELECT sum(i), sum(DISTINCT i), count(DISTINCT i), avg(DISTINCT few), count(DISTINCT (few, ok)), sum(DISTINCT n) FILTER (WHERE ok) FROM a;
SELECT few, count(i), sum(i), min(i), bit_xor(i), bool_or(ok), sum(length(label)), sum(i + few), sum(1), count(NULL) FROM a GROUP BY few ORDER BY few;
SELECT few, md5(string_agg(label, ',' ORDER BY many DESC, id)), (array_agg(DISTINCT i ORDER BY i DESC))[1:3],
  percentile_disc(0.3) WITHIN GROUP (ORDER BY b) FROM a GROUP BY few ORDER BY few;
SELECT sum(i) + count(*), max(n) - min(n) FROM a HAVING count(*) > 5;
SELECT sum(i) FROM a HAVING sum(i) IS NULL;
-- Grouping columns that are not in the select list.
SELECT count(*), sum(c * c) FROM (SELECT count(*) c FROM a GROUP BY many, few) s;
SELECT sum(b) FROM a GROUP BY ok, few HAVING min(id) < 6 ORDER BY 1;
CREATE VIEW probes AS SELECT unnest(ARRAY[
  'SELECT few, ok, grouping(few, ok), count(*), sum(i), avg(n) FROM a WHERE few IS NULL OR few = 3 GROUP BY CUBE (few, ok) ORDER BY 3, 1, 2',
  'SELECT few, count(*), sum(n) FROM a WHERE i > 999 GROUP BY GROUPING SETS ((few), (), ())',
  'SELECT count(*), md5(string_agg(concat_ws('' '', many, c, si, sb, an, mf), '','' ORDER BY -many)) FROM
    (SELECT many, count(*) c, sum(i) si, sum(b) sb, avg(n) an, max(f) mf FROM a WHERE id > 10 GROUP BY many) s',
  'SELECT count(*), md5(string_agg(concat_ws('' '', label, ok, sn, mn), '','' ORDER BY reverse(label), ok)) FROM
    (SELECT label, ok, sum(n) FILTER (WHERE i > 0) sn, min(b) mn FROM a GROUP BY label, ok) s',
  'SELECT g, count(*), sum(sn * c), max(ml) FROM (SELECT grouping(many, label, few) g, sum(n) sn, count(i) c, max(label) ml FROM a
    GROUP BY GROUPING SETS ((many), (label, few), (few), ())) s GROUP BY g ORDER BY g']);
TABLE probes \gexec
SET work_mem = '64kB'; SET hash_mem_multiplier = 1; SET enable_sort = off;
TABLE probes \gexec
SET enable_sort = on; SET enable_hashagg = off;
TABLE probes \gexec
