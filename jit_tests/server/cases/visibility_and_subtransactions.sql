-- Guards tuple visibility in page-at-a-time scans (dead, updated, aborted and own-transaction rows)
-- and compiled code that outlives a subtransaction aborted in mid-scan.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE v (id int PRIMARY KEY, d int, n numeric, pad text) WITH (fillfactor = 70, autovacuum_enabled = off);
INSERT INTO v SELECT g, g % 50 + 1, g / 8.0, repeat('v', g % 40) FROM generate_series(1, 6000) g;
\set probe 'SELECT count(*), sum(id), sum(1000 / d), sum(n) FROM v WHERE 1000 / d > 21'
VACUUM (FREEZE, ANALYZE) v;
:probe;
-- Invisible rows hold a zero divisor: evaluating them would raise an error.
BEGIN; UPDATE v SET d = 0 WHERE id % 3 = 0; INSERT INTO v SELECT g, 0 FROM generate_series(7000, 7500) g; ROLLBACK;
:probe;
UPDATE v SET d = 0 WHERE id BETWEEN 2000 AND 2900 OR id % 11 = 0;
DELETE FROM v WHERE d = 0;
UPDATE v SET n = n + 1 WHERE id % 7 = 0;
UPDATE v SET n = n + 1 WHERE id % 14 = 0;
:probe;
VACUUM v;
:probe;
BEGIN;
DECLARE before CURSOR FOR SELECT count(*), sum(n) FROM v WHERE d < 10;
UPDATE v SET n = -n WHERE d < 5;
DECLARE middle CURSOR FOR SELECT count(*), sum(n) FROM v WHERE d < 10;
SAVEPOINT s;
DELETE FROM v WHERE d % 2 = 0;
INSERT INTO v SELECT id + 10000, 3, n FROM v WHERE d = 3;
:probe;
ROLLBACK TO s;
:probe;
SELECT count(*) FROM (SELECT FROM v WHERE d = 9 FOR UPDATE) l;
DELETE FROM v WHERE d = 8;
FETCH before; FETCH middle;
COMMIT;
-- A statement does not see the rows it writes.
WITH u AS (UPDATE v SET d = d + 1 WHERE d < 30 RETURNING d) SELECT (SELECT sum(d) FROM u), count(*), sum(d) FROM v WHERE d < 30;
INSERT INTO v SELECT id + 20000, d, n FROM v WHERE d > 45;
:probe;
-- Each call aborts an inner scan while the outer scan is in the middle of a page.
CREATE FUNCTION attempt(x int) RETURNS int8 LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT sum(id / (d - x)) FROM v WHERE n > 1);
EXCEPTION WHEN division_by_zero THEN
  RETURN -(SELECT count(*) FROM v WHERE d = x);
END $$;
SELECT id, attempt(id / 10) FROM v WHERE id IN (1, 12, 57, 101, 333, 901) ORDER BY id;
SELECT count(*), sum(attempt(id % 60)) FROM v WHERE id % 599 = 0;
DO $$
DECLARE r record; good int := 0; bad int := 0;
BEGIN
  FOR r IN SELECT id, d FROM v WHERE id < 6000 AND id % 250 = 1 LOOP
    BEGIN
      UPDATE v SET n = n + 100 WHERE id = r.id + 1;
      PERFORM 1 / (r.id % 3);
      good := good + 1;
    EXCEPTION WHEN division_by_zero THEN bad := bad + 1;
    END;
  END LOOP;
  RAISE NOTICE 'good % bad %', good, bad;
END $$;
:probe;
-- A cursor that first runs inside a savepoint survives the rollback of that savepoint.
BEGIN;
DECLARE c CURSOR FOR SELECT d FROM v WHERE d = 40;
SAVEPOINT s; FETCH 2 FROM c; SELECT sum(1 / (d - 40)) FROM v; ROLLBACK TO s;
FETCH 2 FROM c; MOVE ALL IN c;
\echo :ROW_COUNT
COMMIT;
DELETE FROM v;
:probe;
