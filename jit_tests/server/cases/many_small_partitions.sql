-- Checks that statements over hundreds of small partitions, pruned or not, give the same answers and pay nothing per partition.
-- RUN: %compare-script %s sort aggregate
SET max_parallel_workers_per_gather = 0;
CREATE TABLE reading (day int NOT NULL, sensor int, value float8, state text) PARTITION BY RANGE (day);
DO $$ BEGIN FOR p IN 0..399 LOOP EXECUTE format('CREATE TABLE reading_%s PARTITION OF reading FOR VALUES FROM (%s) TO (%s)', p, p, p + 1); END LOOP; END $$;
INSERT INTO reading SELECT i / 600, nullif(i % 41, 0), (i % 1000) / 8.0, (ARRAY['ok','warn','bad'])[1 + i % 3] FROM generate_series(0, 239999) i;
CREATE TABLE sensor AS SELECT i AS id, i % 4 AS site FROM generate_series(1, 40) i;
VACUUM ANALYZE reading, sensor;
-- workload
SET max_parallel_workers_per_gather = 0;
SELECT state, count(*), sum(value) FROM reading WHERE sensor > 3 GROUP BY 1 ORDER BY 1;
SELECT site, count(*), max(value) FROM reading r JOIN sensor s ON s.id = r.sensor WHERE s.id < 9 GROUP BY 1 ORDER BY 1;
SELECT * FROM reading WHERE state = 'bad' ORDER BY value DESC, day, sensor LIMIT 3;
SET enable_partitionwise_aggregate = on;
SELECT count(*), sum(n), sum(s) FROM (SELECT day, count(*) n, sum(value) s FROM reading WHERE value > 5 GROUP BY day) x;
RESET enable_partitionwise_aggregate;
SET plan_cache_mode = force_generic_plan;
DO $$ DECLARE t float8 := 0; c float8; BEGIN
  FOR d IN 0..399 LOOP SELECT sum(value) INTO c FROM reading WHERE day = d AND state <> 'ok'; t := t + c; END LOOP;
  RAISE NOTICE 'pruned at start %', t;
  FOR d IN 0..39 LOOP SELECT sum(value) INTO c FROM reading WHERE day = (SELECT d * 10) AND state <> 'ok'; t := t + c; END LOOP;
  RAISE NOTICE 'pruned while running %', t; END $$;
