-- Checks date_trunc on instants around repeated and skipped hours, a skipped day, odd offsets and dates before 2000 and BC, as the session's zone changes.
-- RUN: %compare-script %s aggregate project
SET max_parallel_workers_per_gather = 0; SET TimeZone = 'UTC'; SET DateStyle = 'ISO';
CREATE TABLE event AS SELECT row_number() OVER (ORDER BY c, i)::int AS id, c + i * interval '7 min 13.000501 s' AS at, (c + i * interval '7 min 13.000501 s')::timestamp AS wall
FROM unnest('{2021-11-07 09:00,2021-03-14 10:00,2018-11-04 03:00,2020-11-01 05:00,2011-12-30 10:00,2021-04-03 15:00,2000-01-01,1970-01-01,1883-11-18 20:00,0001-01-01,2100-03-14}'::timestamptz[]) c, generate_series(-400, 400) i;
INSERT INTO event VALUES (-1, 'infinity', 'infinity'), (-2, '-infinity', '-infinity'), (-3, NULL, NULL);
VACUUM ANALYZE event;
SET plan_cache_mode = force_generic_plan;
PREPARE buckets AS SELECT current_setting('TimeZone'), count(*), md5(string_agg(s::text, ',' ORDER BY u, b)) FROM (
  SELECT 'hour' u, date_trunc('hour', at) b, count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'day', date_trunc('day', at), count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'week', date_trunc('week', at), count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'month', date_trunc('MONTH', at), count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'century', date_trunc('century', at), count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'fixed', date_trunc('day', at, 'America/Havana'), count(*), sum(id) FROM event GROUP BY 2
  UNION ALL SELECT 'minute', NULL, count(*), sum(id) FROM event WHERE date_trunc('minute', at) + interval '20 s' > at
  UNION ALL SELECT 'wall', NULL, count(*), sum(id) FROM event WHERE wall < timestamptz '2021-11-07 09:10+00' AND wall::date >= timestamptz '2011-12-30 10:00+00') s;
SELECT format('SET TimeZone = %L', z), 'EXECUTE buckets' FROM unnest('{UTC,America/Los_Angeles,America/Sao_Paulo,America/Havana,Pacific/Apia,Australia/Lord_Howe,Asia/Kathmandu}'::text[]) z ORDER BY z COLLATE "C" \gexec
SET TimeZone = 'America/Los_Angeles';
SELECT date_trunc('hour', at), count(*) FROM event WHERE at BETWEEN '2021-11-07 07:00+00' AND '2021-11-07 11:00+00' GROUP BY 1 ORDER BY 1;
SELECT date_trunc('decade', wall), count(DISTINCT date_trunc('milliseconds', wall)), min(date_trunc('quarter', wall)) FROM event GROUP BY 1 ORDER BY 1;
-- A bad unit is an error only once a finite value reaches it.
SELECT count(date_trunc('fortnight', at)) FROM event WHERE id < 0;
SELECT count(date_trunc('fortnight', at)) FROM event;
