-- Guards string comparison under collations, bpchar padding, LIKE on multibyte text,
-- and the three-valued logic of IN, ANY and ALL.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE w (id int NOT NULL, t text, v varchar(12), c char(6), i int, s int2);
INSERT INTO w SELECT g, a[g % 17 + 1], a[g / 17 % 17 + 1], a[g / 3 % 17 + 1], nullif(g % 40 - 10, 5), g % 300
FROM generate_series(1, 4000) g, CAST(ARRAY['', ' ', 'ab', 'ab ', 'AB', 'Ab', 'abc', E'ab\t', 'äb', U&'a\0308b', 'Z', '日本語', '🐘b', 'a%b', 'a_b', 'a\b', NULL] AS text[]) a;
CREATE FUNCTION probes(VARIADIC x text[]) RETURNS SETOF text LANGUAGE sql AS
  $$ SELECT format('SELECT %L, count(*), sum(id) FROM w WHERE %1$s', p) FROM unnest(x) p $$;
SELECT probes($$t = 'ab'$$, $$t <> 'ab'$$, $$t = ''$$, $$v = 'ab '$$, $$t = v$$, $$t < 'ab' COLLATE "C"$$, $$t > 'z' COLLATE "C"$$, $$t >= v$$,
  $$c = 'ab'$$, $$c = 'ab        '$$, $$c = ''$$, $$c <> 'äb'$$, $$c > 'ab'$$, $$c = t$$, $$c = v$$, $$c LIKE 'ab'$$, $$c LIKE 'ab____'$$, $$length(c) = 2$$,
  $$t LIKE '_b'$$, $$t LIKE '___'$$, $$t LIKE '%本%'$$, $$t LIKE '%b'$$, $$t LIKE 'ab%'$$, $$t NOT LIKE 'ab%'$$, $$t LIKE '%'$$, $$t LIKE ''$$, $$t LIKE '%_%_%_%'$$,
  $$t LIKE 'a\%b'$$, $$t LIKE 'a\\b'$$, $$t LIKE 'a!_%' ESCAPE '!'$$, $$t LIKE 'ab\'$$, $$t LIKE 'never\'$$, $$t LIKE v$$, $$t ILIKE 'ÄB'$$, $$t ^@ 'ä'$$, $$length(t) < octet_length(t)$$) \gexec
SELECT c, count(*), min(t), max(v) FROM w GROUP BY c ORDER BY c COLLATE "C";
SELECT v, count(*) FROM w WHERE v LIKE 'a%' GROUP BY v ORDER BY v COLLATE "C";
-- Nine or more constants are hashed rather than searched.
SELECT probes('i IN (1, -3, NULL)', 'i NOT IN (1, -3, NULL)', 'i NOT IN (1, -3)', '(i IN (1, NULL)) IS NULL', '(i NOT IN (1, NULL)) IS FALSE',
  'i IN (-9, -1, 0, 1, 2, 3, 5, 8, 13, 21)', 'i NOT IN (-9, -1, 0, 1, 2, 3, 5, 8, 13, 21)', 'i NOT IN (-9, -1, 0, 1, 2, 3, 5, 8, 13, NULL)',
  '(i IN (-9, -1, 1, 2, 3, 5, 8, 13, 21, NULL)) IS UNKNOWN', $$i = ANY ('{}')$$, $$i = ALL ('{}')$$, $$NOT i = ANY ('{}')$$, 'i <> ALL (NULL::int[])',
  $$i > ALL ('{1,20}')$$, $$i < ANY ('{{-5,NULL},{0,2}}')$$, 's IN (65537, 2)', $$s = ANY ('{4294967299,7}'::int8[])$$, 'i IN (s, id, NULL)',
  $$t IN ('ab', '', NULL)$$, $$c IN ('ab', 'Z  ')$$, $$c NOT IN ('ab ', 'Z', '', 'b', 'c', 'd', 'e', 'f', 'g', '日本語')$$, $$t LIKE ANY (ARRAY['ä%', NULL, '%語'])$$,
  'i NOT IN (SELECT i FROM w WHERE id < 9)', 'i NOT IN (SELECT i FROM w WHERE id < 19)') \gexec

SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS icu \gset
\if :icu
CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
SELECT probes($$t < 'b' COLLATE "und-x-icu"$$, $$t = 'äb' COLLATE "und-x-icu"$$, $$t = 'ab' COLLATE loose$$, $$t <> v COLLATE loose$$, $$c = 'AB' COLLATE loose$$) \gexec
SELECT min(t COLLATE "und-x-icu"), max(t COLLATE "und-x-icu"), max(t COLLATE "C") FROM w WHERE t LIKE '_b' OR t = 'Z';
ALTER TABLE w ALTER t TYPE text COLLATE loose;
-- LIKE under a nondeterministic collation is an error before 18.
SELECT probes($$t = 'AB'$$, $$t = 'AB' COLLATE "C"$$, $$t IN ('z', 'ABC')$$, $$t IN ('z', 'ABC', '1', '2', '3', '4', '5', '6', '7', '8')$$, $$t LIKE 'ab%'$$) \gexec
SELECT count(*), min(id) FROM w GROUP BY t ORDER BY 2;
SELECT count(DISTINCT t) FROM w;
\endif
