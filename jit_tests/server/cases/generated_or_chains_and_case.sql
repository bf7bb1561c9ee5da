-- Checks that generated statements with long OR chains, big CASE expressions and many output columns give the same answers and cost no more than interpreting them.
-- RUN: %compare-script %s scan aggregate
SET max_parallel_workers_per_gather = 0;
CREATE TABLE token (id int NOT NULL, sys int, code bigint, label text, amount numeric(10,2));
INSERT INTO token SELECT i, nullif(i % 53, 7), (i * 7919::bigint) % 1009, 'v' || i % 701, (i % 9973) / 100.0 FROM generate_series(1, 30000) i;
VACUUM ANALYZE token;
CREATE TABLE few AS SELECT * FROM token WHERE id <= 700;
VACUUM ANALYZE few;
CREATE FUNCTION or_chain(n int, salt int) RETURNS text LANGUAGE sql AS
$$ SELECT string_agg(format('(sys = %s AND code = %s)', (k + salt) % 53, (k * 31) % 1009), ' OR ' ORDER BY k) FROM generate_series(1, n) k $$;
CREATE FUNCTION big_case(n int) RETURNS text LANGUAGE sql AS
$$ SELECT 'CASE label ' || string_agg(format('WHEN %L THEN amount * %s', 'v' || k, k), ' ' ORDER BY k) || ' ELSE -1 END' FROM generate_series(1, n) k $$;
-- workload
SET max_parallel_workers_per_gather = 0;
SELECT format('SELECT %s AS arms, count(*), sum(id) FROM token WHERE %s', n, or_chain(n, 0)) FROM unnest('{10,60,1000}'::int[]) n ORDER BY n \gexec
SELECT format('SELECT %s AS arms, sum(%s) FROM token', n, big_case(n)) FROM unnest('{10,60,1000}'::int[]) n ORDER BY n \gexec
SELECT format('SELECT count(*), sum(id) FROM token WHERE (%s) IS NULL', or_chain(10, 0)) \gexec
SELECT format('SELECT md5(string_agg(s::text, '''' ORDER BY sys)) FROM (SELECT sys, %s FROM token GROUP BY sys) s',
  string_agg(format('sum(CASE WHEN code %% 20 = %s THEN amount END) AS c%s', k, k), ', ' ORDER BY k)) FROM generate_series(0, 19) k \gexec
-- Requests differ in length and constants, and the table is small.
DO $$ DECLARE t bigint := 0; c bigint; BEGIN
  FOR n IN 1..60 LOOP EXECUTE 'SELECT count(*) FROM few WHERE ' || or_chain(3 + n % 3, n) INTO c; t := t + c; END LOOP;
  RAISE NOTICE 'total %', t; END $$;
-- A prepared statement too big for a kernel, over a table just large enough for one to be looked for.
SELECT format('PREPARE wide AS SELECT sum(%s) FROM few', big_case(1000)) \gexec
SELECT 'EXECUTE wide' FROM generate_series(1, 10) \gexec
