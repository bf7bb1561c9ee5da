-- Guards partitions and inheritance children whose physical column order differs from the parent's,
-- in serial, partitionwise and parallel plans.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE p (k int NOT NULL, s int2, t text, b int8, n numeric) PARTITION BY RANGE (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (4000);
CREATE TABLE p2 (n numeric, b int8, t text, s int2, k int NOT NULL);
CREATE TABLE p3 (junk uuid, t text, k int NOT NULL, more text, b int8 NOT NULL, s int2);
INSERT INTO p3 SELECT md5(g::text)::uuid, 't' || g % 9, g, 'more', g * -999999937::int8, g % 7 - 3 FROM generate_series(8000, 11999) g;
ALTER TABLE p3 DROP junk, DROP more, ADD n numeric DEFAULT 0.125;
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (4000) TO (8000);
ALTER TABLE p ATTACH PARTITION p3 FOR VALUES FROM (8000) TO (20000);
CREATE TABLE p4 PARTITION OF p DEFAULT;
INSERT INTO p SELECT g, nullif(g % 7 - 3, 2), 't' || nullif(g % 9, 0), g * 999999937::int8, round(g / 7.0, g % 4) FROM generate_series(0, 7999) g;
UPDATE p SET k = (k + 4000) % 12000, s = -s WHERE k % 50 = 0;
ANALYZE p;
CREATE VIEW probes AS SELECT unnest(ARRAY[
  'SELECT count(*), count(s), sum(s), sum(b), avg(b), sum(n), avg(n), var_samp(n), min(t) FROM p',
  'SELECT count(*), sum(k) FROM p WHERE s < 0 AND b > 5000000000 AND t <> ''t3''',
  'SELECT count(*), sum(n), max(b) FROM p WHERE s > 50',
  'SELECT s, count(*), sum(n), avg(k), stddev_pop(b), sum(k::float8) FROM p WHERE k > 100 GROUP BY s ORDER BY s',
  'SELECT tableoid::regclass::text, count(*), sum(b) FROM p WHERE n > 0.1 GROUP BY 1 ORDER BY 1',
  'SELECT k, s, t, b, n FROM p WHERE k % 1999 = 0 ORDER BY k',
  'SELECT count(*), sum(x.n), sum(y.s) FROM p x JOIN p y ON x.k = y.k WHERE x.s = 1',
  'SELECT count(*), sum(n) FROM p WHERE b > (SELECT avg(b) FROM p WHERE s = 0)']);
TABLE probes \gexec
SET enable_partitionwise_aggregate = on; SET enable_partitionwise_join = on;
TABLE probes \gexec
SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 2;
TABLE probes \gexec
SET enable_partitionwise_aggregate = off; SET enable_partitionwise_join = off; SET parallel_leader_participation = off;
TABLE probes \gexec
-- Which process meets the error is not fixed, so only its code is shown.
\set VERBOSITY sqlstate
SELECT sum(k / s) FROM p WHERE k > 7000;
\set VERBOSITY default
SELECT sum(k / s) FROM p WHERE s <> 0;
RESET parallel_setup_cost; RESET parallel_tuple_cost; RESET min_parallel_table_scan_size;
SET plan_cache_mode = force_generic_plan;
PREPARE one(int, int) AS SELECT count(*), sum(b), sum(n) FROM p WHERE k BETWEEN $1 AND $2 AND s >= 0;
EXECUTE one(10, 20); EXECUTE one(7990, 8010); EXECUTE one(30000, 40000); EXECUTE one(NULL, 5);
CREATE TABLE base (a int, b int8);
CREATE TABLE kid (pad text, b int8, flag bool, a int);
ALTER TABLE kid INHERIT base;
INSERT INTO base SELECT g, -g FROM generate_series(1, 2000) g;
INSERT INTO kid SELECT repeat('k', g % 10), g * 2, true, -g FROM generate_series(1, 2000) g;
ALTER TABLE base ADD c int2 DEFAULT -4;
SELECT a > 0, count(*), sum(a), sum(b), sum(c) FROM base WHERE b <> 10 AND c < 0 GROUP BY 1 ORDER BY 1;
