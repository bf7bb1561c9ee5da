-- Guards against trusting NOT NULL where a NULL can still appear: triggers, constraint checks, outer joins,
-- row values, and on 18 NOT VALID constraints and virtual generated columns.
-- RUN: %compare-script %s scan aggregate deform
\pset null '~'
CREATE TABLE t (id int NOT NULL, a int8 NOT NULL, s text NOT NULL, z int NOT NULL, CONSTRAINT z_small CHECK (z < 100000));
CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.a := coalesce(NEW.a, -NEW.z); NEW.s := coalesce(NEW.s, 'mended'); RETURN NEW; END $$;
CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.a := NULL; RETURN NEW; END $$;
CREATE TRIGGER t1 BEFORE INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.z % 10 = 0) EXECUTE FUNCTION spoil();
CREATE TRIGGER t2 BEFORE INSERT OR UPDATE ON t FOR EACH ROW WHEN ((NEW.a IS NULL OR NEW.s IS NULL) AND NEW.z > 0) EXECUTE FUNCTION mend();
INSERT INTO t SELECT g, nullif(g % 7, 0), nullif(repeat('s', g % 4), ''), g FROM generate_series(1, 3000) g;
SELECT count(*), sum(a), sum(z) FROM t WHERE s = 'mended';
SELECT count(*), sum(a) FROM t WHERE a < 0;
WITH u AS (UPDATE t SET a = NULL, z = z + 1 WHERE id % 3 = 0 RETURNING a, z) SELECT count(*), sum(a), sum(z) FROM u;
INSERT INTO t VALUES (0, NULL, 's', -1);
INSERT INTO t VALUES (0, 1, 's', -10);
INSERT INTO t VALUES (0, NULL, NULL, 100001);
UPDATE t SET s = NULL, z = -3 WHERE id = 2999;
COPY t FROM stdin;
5001	\N	\N	21
5002	4	\N	30
\.
SELECT id, a, s, z FROM t WHERE id > 5000 ORDER BY id;
-- Routing looks at a row before its constraints are checked.
CREATE TABLE r (a int8 NOT NULL, k int NOT NULL) PARTITION BY LIST ((k + 1));
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (2);
INSERT INTO r VALUES (NULL, 1);
INSERT INTO r VALUES (1, NULL);
-- Values of a table's row type ignore its constraints.
CREATE FUNCTION holes() RETURNS SETOF t LANGUAGE plpgsql AS $$
BEGIN RETURN QUERY SELECT id, nullif(a, 3), nullif(s, 'ss'), z FROM t; END $$;
SELECT count(a), count(s), sum(a), sum(z) FROM holes() WHERE z > 5;
SELECT count(*), sum(z) FROM unnest(ARRAY[ROW(1, NULL, NULL, 7)::t, NULL, ROW(NULL, 2, 'x', 9)::t]) WHERE a IS NULL;
CREATE TABLE o (id int NOT NULL, v int2 NOT NULL, n numeric NOT NULL);
INSERT INTO o SELECT g * 2, -g, g / 8.0 FROM generate_series(500, 2600) g;
ANALYZE t, o;
\set j 'SELECT count(*), count(t.a), count(o.v), sum(o.n), sum(coalesce(o.v, t.z)), count(*) FILTER (WHERE t.id IS NULL) FROM t FULL JOIN o ON o.id = t.id'
:j;
SELECT count(*), sum(t.z) FROM t LEFT JOIN o USING (id) WHERE o.v IS NULL;
SET enable_hashjoin = off;
:j;
SELECT o.v IS NULL, count(*), sum(o.n) FROM t LEFT JOIN o USING (id) GROUP BY 1 ORDER BY 1;
RESET enable_hashjoin;
SELECT a, count(*), sum(z) FROM t WHERE a > 4 GROUP BY ROLLUP (a) HAVING a IS NULL OR a = 5 ORDER BY a;

SELECT :SERVER_VERSION_NUM >= 180000 AS v18 \gset
\if :v18
CREATE TABLE nv (id int NOT NULL, a int8, b int4 NOT NULL);
INSERT INTO nv SELECT g, nullif(g % 6, 0), -g FROM generate_series(1, 3000) g;
ALTER TABLE nv ADD CONSTRAINT a_nn NOT NULL a NOT VALID;
SELECT count(a), sum(a), sum(b) FROM nv;
SELECT count(*), sum(b) FROM nv WHERE a IS NULL;
SELECT count(*) FROM nv WHERE b < -1500 AND a < 3;
ALTER TABLE nv VALIDATE CONSTRAINT a_nn;
UPDATE nv SET a = 0 WHERE a IS NULL;
ALTER TABLE nv VALIDATE CONSTRAINT a_nn;
SELECT count(a), sum(a), sum(b) FROM nv;
-- A virtual column is stored as NULL even when it is declared NOT NULL.
CREATE TABLE vg (id int NOT NULL, v int8 GENERATED ALWAYS AS (id * 2) VIRTUAL NOT NULL, b int4 NOT NULL, c int8 NOT NULL);
INSERT INTO vg (id, b, c) SELECT g, -g, g * 7 FROM generate_series(1, 3000) g;
SELECT sum(v), sum(b), sum(c) FROM vg;
SELECT count(*), min(c) FROM vg WHERE b < -2000 AND v > 10;
ALTER TABLE vg ADD w int GENERATED ALWAYS AS (b + 1) VIRTUAL NOT NULL, ADD e int DEFAULT 3;
SELECT id, v, b, c, w, e FROM vg WHERE c % 7000 = 0 ORDER BY id;
\endif
