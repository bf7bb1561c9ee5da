-- Checks that tiny statements run many times from PL/pgSQL, from SQL functions in a filter and from triggers cost no more than without JIT.
-- RUN: %compare-script %s aggregate
CREATE TABLE account (id int PRIMARY KEY, owner int NOT NULL, balance numeric(12,2) NOT NULL);
INSERT INTO account SELECT i, i % 2000, i % 500 FROM generate_series(1, 20000) i;
CREATE INDEX ON account (owner);
CREATE TABLE rate AS SELECT i AS band, i * 100 AS low, i * 100 + 99 AS high FROM generate_series(0, 9) i;
VACUUM ANALYZE account, rate;
CREATE FUNCTION band_of(x numeric) RETURNS int LANGUAGE sql STABLE AS $$ SELECT max(band) FROM rate WHERE x >= low AND x <= high $$;
CREATE FUNCTION owner_total(o int) RETURNS numeric LANGUAGE plpgsql STABLE AS
$$ DECLARE s numeric; BEGIN SELECT sum(balance) INTO s FROM account WHERE owner = o AND balance > 3; RETURN s; END $$;
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN IF NOT EXISTS (SELECT FROM rate WHERE NEW.n BETWEEN low AND high) THEN RETURN NULL; END IF; RETURN NEW; END $$;
-- workload
DO $$ DECLARE t numeric := 0; b numeric; BEGIN
  FOR i IN 1..20000 LOOP SELECT balance + 1 INTO b FROM account WHERE id = 1 + i % 20000 AND owner >= 0; t := t + b; END LOOP;
  RAISE NOTICE 'point reads %', t; END $$;
SELECT count(*) FROM account WHERE band_of(balance) = 2;
SELECT sum(owner_total(owner)) FROM account;
CREATE TEMP TABLE entry (n int CHECK (n >= 0));
CREATE TRIGGER guard BEFORE INSERT ON entry FOR EACH ROW EXECUTE FUNCTION guard();
DO $$ BEGIN FOR i IN 1..20000 LOOP INSERT INTO entry VALUES (i % 1200); END LOOP; END $$;
SELECT count(*), sum(n) FROM entry;
