-- An index scan must apply its operator, which need not agree with the index's order.
-- REQUIRES: extension-citext
-- RUN: %compare-script %s btree
SET deformjit.btree = read;
SET timezone = 'America/New_York';
CREATE TABLE ev AS SELECT g AS ts FROM generate_series(timestamp '2024-03-09', '2024-03-12', '1 min') g;
CREATE INDEX ON ev (ts);
CREATE TABLE probe AS SELECT g AS at FROM generate_series(timestamptz '2024-03-09', '2024-03-11', '1 min') g;
VACUUM ANALYZE ev, probe;
-- 15 rows, none failing; by the order alone, 75 and 55.
SELECT count(*), count(*) FILTER (WHERE ts >= timestamptz '2024-03-10 03:05') FROM ev
WHERE ts >= timestamptz '2024-03-10 01:50' AND ts < timestamptz '2024-03-10 03:05';
SELECT count(*), count(*) FILTER (WHERE ts >= at + interval '15 min') FROM probe JOIN ev ON ts >= at AND ts < at + interval '15 min';

-- 0 rows; by the order alone, 1,000.
CREATE EXTENSION citext;
CREATE COLLATION no_accents (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE words (a citext COLLATE no_accents);
INSERT INTO words SELECT 'café' || g FROM generate_series(1, 3000) g;
CREATE INDEX ON words (a);
VACUUM ANALYZE words;
SET enable_mergejoin = off; SET enable_hashjoin = off; SET enable_memoize = off; SET enable_bitmapscan = off;
SELECT count(*) FROM generate_series(1, 1000) g JOIN words ON a = ('cafe' || g)::citext;

-- The same inside an array and a record, whose own operators are built in.
CREATE TYPE pair AS (word citext COLLATE no_accents, n int);
CREATE TABLE nested AS SELECT ARRAY[a] AS list, (a, 1)::pair AS pair FROM words;
CREATE INDEX ON nested (list);
CREATE INDEX ON nested (pair);
VACUUM ANALYZE nested;
SELECT count(*) FROM generate_series(1, 1000) g JOIN nested ON list = ARRAY[('cafe' || g)::citext];
SELECT count(*) FROM generate_series(1, 1000) g JOIN nested ON pair = (('cafe' || g)::citext, 1)::pair;

-- Within one built-in type the two agree, and a kernel does the search.
SELECT count(*) FROM probe JOIN ev ON ts >= at::timestamp AND ts < at::timestamp + interval '15 min';
