-- The server opens, and locks, a table's indexes at the first row written, so a trigger may drop one first.
-- RUN: %compare-script %s btree
LOAD 'deformjit';
SET deformjit.btree = write;
CREATE TABLE t (a int PRIMARY KEY, b int);
CREATE INDEX t_b ON t (b);
CREATE FUNCTION drop_index() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DROP INDEX t_b; RETURN NULL; END $$;
CREATE TRIGGER first BEFORE INSERT ON t EXECUTE FUNCTION drop_index();
INSERT INTO t VALUES (1, 1);
TABLE t;
DROP TRIGGER first ON t;
INSERT INTO t SELECT g * 7919 % 5003 + 1, g FROM generate_series(1, 1000) g;
SELECT count(*), sum(a) FROM t;
