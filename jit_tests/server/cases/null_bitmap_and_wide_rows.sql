-- Guards NULLs on either side of each null-bitmap byte and word boundary, and rows of 1,600 columns
-- whose header is longer than 127 bytes.
-- RUN: %compare-script %s sort aggregate
\pset null '~'
SELECT format('CREATE TABLE m (id int NOT NULL, %s)', string_agg(format('c%s %s', c,
  (ARRAY['int2', 'int8', 'int4', 'numeric', 'float8'])[c % 5 + 1]), ', ' ORDER BY c)) FROM generate_series(2, 72) c \gexec
-- By id: one NULL that walks along the row, no NULL, all NULL, one value that walks, whole bytes NULL.
SELECT format('INSERT INTO m SELECT g, %s FROM generate_series(1, 3000) g', string_agg(format(
  'CASE WHEN CASE g %% 5 WHEN 0 THEN g / 5 %% 73 <> %1$s WHEN 1 THEN true WHEN 2 THEN false
   WHEN 3 THEN g / 5 %% 73 = %1$s ELSE (%1$s - 1) / 8 %% 2 = g %% 2 END THEN g %% 500 - %1$s END', c), ', ' ORDER BY c))
FROM generate_series(2, 72) c \gexec
SELECT format(q, c, c + 1) FROM unnest('{2,7,8,9,15,16,17,24,31,32,33,63,64,65,71}'::int[]) c, unnest(ARRAY[
  'SELECT %1$s, count(c%1$s), sum(c%1$s), min(c%2$s) FROM m',
  'SELECT %1$s, count(*), sum(c%2$s), sum(c72) FROM m WHERE c%1$s IS NULL',
  'SELECT %1$s, count(*), sum(id) FROM m WHERE c%2$s > 100 AND c%1$s IS NOT NULL'
]) WITH ORDINALITY a(q, p) ORDER BY c, p \gexec
-- The filter stops early in the row and the projection resumes from there, and the reverse.
SELECT id, c9, c33, c65, c72 FROM m WHERE c8 = 192 OR c8 = 193 ORDER BY id;
SELECT id, c2, c8 FROM m WHERE c72 BETWEEN 2 AND 3 ORDER BY id;

SELECT format('CREATE TABLE w (c1 int NOT NULL, %s)', string_agg(format('c%s %s', c,
  CASE WHEN c % 100 = 50 THEN 'text' WHEN c % 100 = 0 THEN 'int8' ELSE 'int2' END), ', ' ORDER BY c)) FROM generate_series(2, 1600) c \gexec
INSERT INTO w (c1, c2, c50, c128, c129, c255, c256, c257, c800, c833, c1024, c1025, c1550, c1599, c1600)
SELECT g, nullif(g % 3, 0), repeat('a', nullif(g % 7, 0)), -g, nullif(g % 2, 0), 1, nullif(g % 5, 0), -2, g * 5000000000, g, nullif(g % 4, 0), 3,
  repeat('b', g % 150), -(g % 50), nullif(g % 11, 0) * -7000000000 FROM generate_series(1, 2000) g;
-- Full rows have no bitmap and so a short header.
SELECT format('INSERT INTO w SELECT g, %s FROM generate_series(2001, 2020) g', string_agg(format('g - %s', c), ', ' ORDER BY c))
FROM generate_series(2, 1600) c \gexec
SELECT count(*), sum(c1600), sum(c1599), count(c1598) FROM w;
SELECT count(*), sum(c800) FROM w WHERE c1600 < -30000000000 AND c129 IS NULL;
SELECT c256, count(*), sum(c257), max(length(c1550)), sum(c1024) FROM w WHERE c1 <= 2002 GROUP BY 1 ORDER BY 1;
SELECT c1, c50, c128, c833, c1025, c1301, c1600 FROM w WHERE c1 IN (1, 11, 77, 2000, 2001, 2020) ORDER BY 1;
SELECT count(*), sum(c1600), sum(c833) FROM (SELECT * FROM w WHERE c1 > 1900 ORDER BY c1599, c1 OFFSET 0) s WHERE c1024 IS NOT NULL;
ALTER TABLE w DROP c800, DROP c50;
SELECT sum(c833), sum(c1600) FROM w WHERE c128 < -1000;
