-- Expanded values that a row makes must be freed with that row. Each line prints t.
-- RUN: %compare-script %s project qual
CREATE TABLE leak AS SELECT i AS id, array['a', 'b'] AS tags FROM generate_series(1, 200000) i;
CREATE FUNCTION pair(x int) RETURNS int[] LANGUAGE plpgsql IMMUTABLE AS
$$ DECLARE a int[] := '{}'; BEGIN a[1] := x; a[2] := x; RETURN a; END $$;
CREATE FUNCTION few_alive() RETURNS bool LANGUAGE sql STABLE AS
$$ SELECT count(*) < 1000 FROM pg_backend_memory_contexts WHERE name = 'expanded array' $$;
BEGIN;
DECLARE c CURSOR FOR SELECT array_append(tags, 'x') FROM leak;
MOVE 100000 c; SELECT 'projection', few_alive(); CLOSE c;
DECLARE c CURSOR FOR SELECT id FROM leak WHERE cardinality(tags || 'x'::text) = 3;
MOVE 100000 c; SELECT 'qual', few_alive(); CLOSE c;
DECLARE c CURSOR FOR SELECT pair(id) FROM leak;
MOVE 100000 c; SELECT 'function', few_alive(); CLOSE c;
COMMIT;
SELECT 'aggregate', sum(cardinality(array_append('{1,2}'::int[], i))), bool_and(CASE WHEN i = 100000 THEN few_alive() END)
FROM generate_series(1, 100000) i;
-- A function takes over the value that another has made for it alone.
CREATE FUNCTION owns(a int[]) RETURNS bool LANGUAGE plpgsql AS
$$ BEGIN RETURN (SELECT max(level) FILTER (WHERE name = 'expanded array') - 1
                        = max(level) FILTER (WHERE name = 'SPI Proc') FROM pg_backend_memory_contexts); END $$;
SELECT 'handed on', owns(pair(id + 1)) AND id * 2 > id FROM leak LIMIT 3;
