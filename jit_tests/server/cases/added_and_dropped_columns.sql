-- Guards tuples shorter than their descriptor (ADD COLUMN with a default), dropped columns,
-- and layout changes between executions of one prepared statement.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE t (id int NOT NULL, gone8 int8 NOT NULL, a int2, gonet text, b int8 NOT NULL) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT g, -g, nullif(g % 9, 0), repeat('z', g % 140), g * 3 FROM generate_series(1, 2000) g;
PREPARE p AS SELECT count(*), sum(a)::text, sum(b)::text, max(b)::text FROM t WHERE b > 300 AND a <> 4;
EXECUTE p;
ALTER TABLE t ADD c int4 NOT NULL DEFAULT -17, ADD d text;
INSERT INTO t SELECT g, -g, g % 9, NULL, g * 3, g, 'd' || g FROM generate_series(2001, 3000) g;
ALTER TABLE t DROP gone8, DROP gonet;
EXECUTE p;
INSERT INTO t SELECT g, g % 9, g * 3, -g, NULL FROM generate_series(3001, 4000) g;
ALTER TABLE t ADD e numeric DEFAULT 2.500, ADD f text DEFAULT repeat('long', 60), ADD h float8, ADD j bool DEFAULT true,
  ADD u uuid NOT NULL DEFAULT 'ffffffff-0000-0000-0000-000000000001';
-- Changing a default leaves the value of older rows alone; a stored NULL is not a missing value.
ALTER TABLE t ALTER c SET DEFAULT 99, ALTER e DROP DEFAULT;
INSERT INTO t (id, b, f, h, j) SELECT g, g * 3, NULL, g / 2.0, NULL FROM generate_series(4001, 5000) g;
UPDATE t SET e = NULL, j = false WHERE id % 97 = 0;
CREATE VIEW probes AS SELECT unnest(ARRAY[
  'SELECT count(*), sum(c) FROM t WHERE c = -17',
  'SELECT count(*), sum(id) FROM t WHERE c > 0',
  'SELECT count(d), count(e), count(f), count(h), count(j), count(u) FROM t',
  'SELECT count(*), sum(b) FROM t WHERE e IS NULL',
  'SELECT count(*), sum(c) FROM t WHERE h IS NULL AND j',
  'SELECT sum(e), avg(e), sum(e * c), sum(h) FROM t WHERE b % 2 = 0',
  'SELECT count(*) FROM t WHERE f LIKE ''longlong%'' AND u > ''80000000-0000-0000-0000-000000000000''',
  'SELECT j, e, count(*), min(c), max(length(f)) FROM t GROUP BY j, e ORDER BY j, e',
  'SELECT id, a, b, c, d, e, length(f), h, j, u FROM t WHERE id % 970 IN (0, 1) ORDER BY id']);
TABLE probes \gexec
-- The scan inside a rewrite or validation reads the old layout.
ALTER TABLE t ADD CONSTRAINT bad CHECK (c <> -17);
ALTER TABLE t ADD CONSTRAINT good CHECK (e IS NULL OR e = 2.5);
BEGIN;
ALTER TABLE t ALTER a TYPE int8 USING a * 4000000000, ALTER b TYPE numeric USING b / 4.0 + c;
EXECUTE p;
ROLLBACK;
EXECUTE p;
PREPARE q(int) AS SELECT count(*), sum(a)::text, max(c)::text FROM t WHERE c < $1;
SET plan_cache_mode = force_generic_plan;
EXECUTE q(0);
ALTER TABLE t ALTER c TYPE int2;
EXECUTE q(0);
ALTER TABLE t ALTER c TYPE float8, ALTER a TYPE numeric(6,2);
EXECUTE q(0);
ALTER TABLE t ADD serial_no int GENERATED ALWAYS AS IDENTITY, ADD twice int8 GENERATED ALWAYS AS (b * 2) STORED;
SELECT sum(serial_no), sum(twice) FROM t WHERE twice > serial_no - 9000;
ALTER TABLE t ADD last int2 DEFAULT -1;
VACUUM FULL t;
SELECT count(*), sum(last) FROM t WHERE last < 0;
TABLE probes \gexec
-- Rows that store no attribute at all.
CREATE TABLE z ();
INSERT INTO z SELECT FROM generate_series(1, 3000);
SELECT count(*) FROM z;
ALTER TABLE z ADD x int8 NOT NULL DEFAULT -5, ADD y text;
INSERT INTO z VALUES (6, 'y');
SELECT x, y, count(*), sum(x) FROM z WHERE x <> 0 GROUP BY x, y ORDER BY x;
