-- Guards sign extension of narrow by-value datums (Memoize, hashing, DISTINCT, image equality)
-- and integer arithmetic at the limits of each width.
-- RUN: %compare-script %s scan aggregate project
\pset null '~'
CREATE TABLE n (id int NOT NULL, c "char", s int2, i int4, d date, r float4, b int8, o oid);
INSERT INTO n SELECT g, (g % 11 - 8)::"char", nullif(g % 23 - 20, -7), (g % 31 - 28) * 70001,
  date '2000-01-01' - g % 17, -(g % 13) / 4.0, (g % 19 - 15) * 5000000011, 4294967295 - g % 5
FROM generate_series(1, 6000) g;
CREATE TABLE k AS SELECT c, s, i, d, r, b, o, id AS w FROM n WHERE id <= 60;
ANALYZE n, k;
-- Lateral references make Memoize compare its keys bit by bit.
SELECT format($$SELECT 'memoize %1$s', count(*), sum(x.w) FROM n,
  LATERAL (SELECT k.w FROM k WHERE k.%1$I <= n.%1$I OFFSET 0) x WHERE n.id <= 1500$$, c)
FROM unnest('{c,s,i,d,r,b,o}'::text[]) c \gexec
SELECT format(q, c) FROM unnest('{c,s,i,d,r,b,o}'::text[]) WITH ORDINALITY a(c, x), unnest(ARRAY[
  $$SELECT 'hash join %1$s', count(*), sum(k.w) FROM n JOIN k USING (%1$I)$$,
  $$SELECT 'group %1$s', %1$I, count(*), sum(s) FROM n GROUP BY 2 ORDER BY 2 LIMIT 3$$,
  $$SELECT 'distinct %1$s', count(DISTINCT %1$I) FROM n$$,
  $$SELECT 'union %1$s', count(*) FROM (SELECT %1$I FROM n UNION SELECT %1$I FROM k) u$$
]) WITH ORDINALITY b(q, y) ORDER BY x, y \gexec
SELECT count(*) FROM n WHERE record_image_eq(ROW(s, i, r), ROW((s + 0)::int2, i + 0, r * 1::float4));
SELECT min(s), max(s), sum(s), min(i), max(i), sum(i), sum(b), min(d), max(r), max(o) FROM n;
SELECT count(*) FROM n WHERE o > 2147483648;
SELECT count(*) FROM n WHERE c > 'a';

CREATE TABLE e (id int, s int2, i int4, b int8, m int2);
INSERT INTO e SELECT g, g - 2000, g * 1000 - 2000000, (g - 2000) * 1000000007::int8, -1 FROM generate_series(1, 4000) g;
INSERT INTO e VALUES (4001, 32767, 2147483647, 9223372036854775807, -1), (4002, 32767, 2147483647, 9223372036854775807, -1),
  (4003, -32768, -2147483648, -9223372036854775808, -1);
-- Each expression runs first without the extreme rows, then with them.
SELECT format('SELECT %L, min(%s), max(%2$s), sum(%2$s) FROM e WHERE id <= %s', x, x, lim)
FROM unnest(ARRAY['s + s', 's * m', 's / m', 's % m', '-s', 'abs(s)', 'i + s', 'i - 1', 'i * 2', 'i / m', 'i % -1', 'i / 8', 'i % 8',
  'b + i', 'b - 1', 'b * m', 'b / m', 'b % m', 'abs(b)', 'b::int4', '(i / 1000)::int2', 'i >> 3', 's << 9', 'i & s', 'i::int8 * i'])
  WITH ORDINALITY a(x, p), unnest('{4000,4003}'::int[]) lim ORDER BY p, lim \gexec
SELECT sum(s), sum(i), sum(b), avg(s), avg(i), avg(b) FROM e;
-- Constants wider than the column must not be narrowed.
SELECT format('SELECT %L, count(*) FROM e WHERE %s', x, x) FROM unnest(ARRAY['s = 65541', 's < 40000', 's > -40000',
  'i = 4294968296', 'i < 2147483648', 'i >= -2147483648', 'b > i', 's < b', 'b <= 9223372036854775807', 'i BETWEEN 5 AND -5', 's > 1.5']) x \gexec
