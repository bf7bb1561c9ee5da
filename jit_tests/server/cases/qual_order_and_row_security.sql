-- Guards which rows an expression may see: none that an earlier qual, a LIMIT, a policy
-- or a security barrier has excluded, and errors in row order.
-- RUN: %compare-script %s aggregate qual
\pset null '~'
SET synchronize_seqscans = off;
CREATE TABLE q (id int NOT NULL, d int, big int, txt text, open bool NOT NULL) WITH (autovacuum_enabled = off);
INSERT INTO q SELECT g, CASE WHEN g % 40 = 0 THEN 0 WHEN g % 41 <> 0 THEN g % 40 END, CASE WHEN g % 30 = 0 THEN 2147483647 ELSE g END,
  CASE WHEN g % 40 = 0 THEN 'secret' ELSE g::text END, g % 10 <> 0 FROM generate_series(1, 4000) g;
ANALYZE q;
SELECT count(*) FROM q WHERE d <> 0 AND 1000 / d > 50;
SELECT count(*) FROM q WHERE d = 0 OR 1000 / d > 50;
SELECT count(*) FROM q WHERE open AND txt::int > 2000 AND big + 1 > 0;
SELECT count(*) FROM q WHERE id > 0 AND 1000 / d > 50;
SELECT sum(CASE WHEN d = 0 THEN -1 ELSE id / d END), sum(coalesce(big, id / d)), sum(id / nullif(d, 0)) FROM q;
SELECT sum(id / d), sum(big + 1) FROM q WHERE open;
SELECT sum(id / d) FILTER (WHERE d > 0), sum(big * 2) FILTER (WHERE big < 5000) FROM q;
-- The first bad rows, 30 and 40, share a page with the rows asked for.
SELECT id FROM q WHERE 1000 / d < 100 LIMIT 3;
SELECT id FROM q WHERE big + 1 > 27 LIMIT 3;
SELECT id FROM q WHERE big + 1 > 27 LIMIT 4;
SELECT id, 1000 / d FROM q WHERE id > 36 LIMIT 3;
SELECT EXISTS (SELECT FROM q WHERE 1000 / d = 200);
SELECT id FROM q WHERE 1 / (d - d) = 1 LIMIT 0;
SELECT count(*), sum(id / d) FROM q WHERE (SELECT false);
SELECT d, sum(id / d) FROM q WHERE (SELECT count(*) FROM q) < 0 GROUP BY d;
-- Row 30 overflows before row 40 divides by zero, whichever expression is written first.
SELECT sum(id / d), sum(big + 1) FROM q;
SELECT count(*) FROM q WHERE 1000 / d > 0 AND big + 1 > 0;
SELECT sum(big + 1) FROM q WHERE 1000 / d > 0;
BEGIN;
DECLARE c CURSOR FOR SELECT id FROM q WHERE 1000 / d < 28;
FETCH 4 FROM c;
FETCH 1 FROM c;
ROLLBACK;
CREATE SEQUENCE calls;
SELECT count(*) FROM q WHERE d = 3 AND nextval('calls') % 2 = 0;
SELECT id FROM q WHERE nextval('calls') > 0 AND d > 2 LIMIT 2;
SELECT last_value FROM calls;

CREATE FUNCTION peek(i int, t text) RETURNS bool LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN IF t = 'secret' OR i % 1000 = 1 THEN RAISE NOTICE 'saw % %', i, t; END IF; RETURN true; END $$;
CREATE VIEW barrier WITH (security_barrier) AS SELECT id, d, big, txt FROM q WHERE id % 10 <> 0;
SELECT count(*), sum(d) FROM barrier WHERE peek(id, txt);
SELECT count(*) FROM barrier WHERE txt::int > 5 AND 1000 / d > 30 AND id > 100;
ALTER TABLE q ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON q USING (open AND length(txt) > 0);
GRANT SELECT, UPDATE ON q TO PUBLIC;
-- A predefined role is subject to policies and leaves nothing behind in the cluster.
SET ROLE pg_monitor;
SELECT count(*), sum(big), min(d) FROM q;
SELECT count(*) FROM q WHERE peek(id, txt) AND id < 3000;
SELECT count(*) FROM q WHERE 1000 / d > 30 AND big + 1 > 0;
SELECT d, count(*) FROM q WHERE d < 2 AND txt::int > 0 GROUP BY d ORDER BY d;
UPDATE q SET open = false WHERE id = 7;
PREPARE who AS SELECT count(*), sum(id) FROM q WHERE d < 15;
EXECUTE who;
RESET ROLE;
EXECUTE who;
