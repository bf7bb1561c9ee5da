-- Guards scan position under scrollable cursors that change direction inside and between pages,
-- and filters whose parameters change on every rescan.
-- RUN: %compare-script %s scan aggregate qual
\pset null '~'
SET synchronize_seqscans = off;
CREATE TABLE c (id int NOT NULL, pad text, v int, n numeric) WITH (autovacuum_enabled = off);
INSERT INTO c SELECT g, repeat('.', g % 90), nullif(g % 10, 0), g / 4.0 FROM generate_series(1, 5000) g;
ANALYZE c;
BEGIN;
DECLARE a SCROLL CURSOR FOR SELECT id, v FROM c WHERE v > 6;
DECLARE sparse SCROLL CURSOR FOR SELECT id, length(pad) FROM c WHERE v = 1 AND id % 700 = 1;
DECLARE none SCROLL CURSOR FOR SELECT id FROM c WHERE v > 50;
FETCH 4 FROM a; FETCH BACKWARD 2 FROM a; FETCH 1 FROM a; FETCH RELATIVE 0 FROM a;
FETCH 2 FROM sparse;
MOVE 500 IN a; FETCH PRIOR FROM a; MOVE BACKWARD 77 IN a; FETCH NEXT FROM a;
FETCH LAST FROM a; FETCH NEXT FROM a; FETCH BACKWARD 2 FROM a;
FETCH ABSOLUTE 30 FROM a; FETCH BACKWARD ALL FROM a; FETCH NEXT FROM a; FETCH ABSOLUTE -40 FROM a; FETCH FIRST FROM a;
FETCH ALL FROM sparse; FETCH BACKWARD ALL FROM sparse;
FETCH 1 FROM none; FETCH BACKWARD 1 FROM none;
COMMIT;
-- Three steps forward and two back cross every page boundary in both directions.
DO $$
DECLARE k SCROLL CURSOR FOR SELECT id, n FROM c WHERE v <> 5 AND id < 1500; r record; h int8 := 0; steps int := 0;
BEGIN
  OPEN k;
  LOOP
    FETCH RELATIVE 3 FROM k INTO r; EXIT WHEN NOT FOUND OR steps > 5000;
    h := (h * 31 + r.id) % 1000000007;
    FETCH RELATIVE -2 FROM k INTO r;
    h := (h * 31 + (r.n * 4)::int) % 1000000007; steps := steps + 1;
  END LOOP;
  RAISE NOTICE 'zigzag % %', steps, h;
END $$;
BEGIN;
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT id, n FROM c WHERE v = 2;
FETCH 3 FROM held;
COMMIT;
FETCH 2 FROM held; FETCH BACKWARD 3 FROM held; CLOSE held;
-- Rescans, some of them abandoned in the middle of a page.
CREATE TABLE arg (o int, x int);
INSERT INTO arg VALUES (1, 3), (2, NULL), (3, 9), (4, 9), (5, 44), (6, 1), (7, -1);
SELECT o, (SELECT sum(n) FROM c WHERE v = x), (SELECT count(*) FROM c WHERE v > x AND id < o * 600) FROM arg ORDER BY o;
SELECT o, l.id FROM arg LEFT JOIN LATERAL (SELECT id FROM c WHERE v = x AND id > o * 333 LIMIT 2) l ON true ORDER BY 1, 2;
SELECT o, l.* FROM arg, LATERAL (SELECT v % 2 AS odd, count(*), sum(id * x) FROM c WHERE v <= x GROUP BY 1) l ORDER BY 1, 2;
SELECT o, l.* FROM arg, LATERAL (SELECT v, sum(id + x) FROM c WHERE v < 3 GROUP BY v) l ORDER BY 1, 2;
SELECT o FROM arg WHERE EXISTS (SELECT FROM c WHERE v > x AND id > 4000 OFFSET 0) ORDER BY o;
SELECT o, x > ALL (SELECT v FROM c WHERE id < o * 2) FROM arg ORDER BY o;
SET enable_material = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SELECT o, count(c.id), max(c.n) FROM arg LEFT JOIN c ON c.v = x AND c.id > 2500 GROUP BY o ORDER BY o;
WITH RECURSIVE r(step, at) AS (SELECT 0, 0 UNION ALL SELECT step + 1, (SELECT min(id) FROM c WHERE id > at + 400 AND v = step % 9 + 1) FROM r WHERE at IS NOT NULL)
SELECT step, at FROM r ORDER BY step;
SET plan_cache_mode = force_generic_plan;
PREPARE q(int, numeric) AS SELECT count(*), sum(n) FROM c WHERE v = $1 AND n < $2;
EXECUTE q(1, 100); EXECUTE q(2, 1000.25); EXECUTE q(NULL, 5); EXECUTE q(3, 'NaN'); EXECUTE q(3, NULL);
BEGIN;
DECLARE cur CURSOR FOR SELECT id FROM c WHERE v = 7;
MOVE 123 IN cur;
UPDATE c SET v = -7 WHERE CURRENT OF cur RETURNING id;
FETCH 1 FROM cur;
DELETE FROM c WHERE CURRENT OF cur RETURNING id;
COMMIT;
SELECT count(*), sum(v) FROM c WHERE v IN (7, -7);
