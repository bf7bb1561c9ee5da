-- Checks outer, semi and anti hash joins with NULL keys, repeated keys, an empty side and a further condition that is false or NULL for some partners.
-- RUN: %compare-script %s join aggregate
SET max_parallel_workers_per_gather = 0; SET enable_mergejoin = off; SET enable_nestloop = off;
CREATE TABLE l AS SELECT i AS id, CASE WHEN i % 11 > 0 THEN i % 1500 END AS k, nullif(i % 4, 3) AS k2, nullif(i % 13, 0) AS v FROM generate_series(1, 15000) i;
CREATE TABLE r AS SELECT i AS id, CASE WHEN i % 17 > 0 THEN (i % 900) * 2 END AS k, nullif(i % 5, 4) AS k2, nullif(i % 7, 2) AS v FROM generate_series(1, 3600) i;
VACUUM ANALYZE l, r;
CREATE TEMP VIEW cond(c) AS VALUES ('l.k = r.k'), ('l.k = r.k AND l.k2 = r.k2'), ('l.k = r.k AND l.v + r.v > 12'), ('l.k = r.k AND l.v <> r.v'), ('l.k = r.k AND l.v > 6'), ('l.k = r.k AND r.id + 0 < 0');
SELECT format('SELECT %L AS kind, %L AS cond, count(*), count(l.id), count(r.id), sum(coalesce(l.id, 1)::bigint * coalesce(r.id, 3)) FROM l %s JOIN r ON %s', j, c, j, c)
FROM cond, unnest('{INNER,LEFT,RIGHT,FULL}'::text[]) j ORDER BY j COLLATE "C", c COLLATE "C" \gexec
SELECT format('SELECT %L AS kind, %L AS cond, count(*), sum(id) FROM %s WHERE %s (SELECT FROM %s WHERE %s)', a || ' ' || e, c, a, e, b, c)
FROM cond, unnest('{EXISTS,NOT EXISTS}'::text[]) e, (VALUES ('l', 'r'), ('r', 'l')) s(a, b) ORDER BY a COLLATE "C", e COLLATE "C", c COLLATE "C" \gexec
SELECT k IN (SELECT k FROM r) AS one, (k, k2) NOT IN (SELECT k, k2 FROM r WHERE id < 16) AS two, count(*) FROM l GROUP BY 1, 2 ORDER BY 1, 2;
-- The division fails only on rows without a partner, and the second one only on a row that has one.
SELECT count(*) FROM l JOIN r ON l.k = r.k AND 100 / (l.k - 1 + 0 * r.id) > 0;
SELECT count(*) FROM l JOIN r ON l.k = r.k AND 100 / (l.k - 4 + 0 * r.id) > 0;
-- A key or a filter that fails on a row without a partner still fails.
SELECT count(*) FROM l JOIN r ON l.k = r.k WHERE 100 / (l.id - 14999) < 1;
SELECT count(*) FROM l JOIN r ON l.k = r.k AND 0 / (l.id - 14999) = r.k2;
