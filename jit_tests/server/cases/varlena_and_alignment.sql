-- Guards column offsets after short, long, compressed and external varlenas,
-- and after fixed-width types of unusual length or alignment.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
SET timezone = 'UTC';
CREATE TABLE v (id int NOT NULL, f bool NOT NULL, t text, b int8 NOT NULL, ch "char", x bytea, s int2, arr float8[], d float8, p text, i int4);
ALTER TABLE v ALTER x SET STORAGE EXTERNAL, ALTER p SET STORAGE PLAIN;
-- Lengths cross the 126-byte short-header limit; 188 and 252 give four-byte headers whose first byte is zero.
INSERT INTO v SELECT g, g % 2 = 0,
  CASE WHEN g % 101 = 0 THEN repeat('squeeze', 900) WHEN g % 503 = 0 THEN repeat(md5(g::text), 9000) WHEN g % 13 <> 0 THEN repeat('t', g % 260) END,
  g * -3000000019, 'q', CASE WHEN g % 67 = 0 THEN decode(repeat('00ff', 1500), 'hex') WHEN g % 7 <> 0 THEN decode(repeat('00', g % 9), 'hex') END,
  -g, CASE WHEN g % 5 <> 0 THEN array_fill(g::float8, ARRAY[g % 20]) END, g / 8.0, repeat('p', g % 6), nullif(g % 100, 3)
FROM generate_series(1, 4000) g;
SELECT count(*), sum(b), sum(s), sum(d), sum(i) FROM v;
SELECT count(*), sum(i) FROM v WHERE b < -6000000000000 AND d < 400;
SELECT count(*), sum(b), sum(s) FROM v WHERE t = repeat('squeeze', 900);
SELECT count(*), sum(d) FROM v WHERE x = decode(repeat('00ff', 1500), 'hex');
SELECT count(*), sum(id) FROM v WHERE t = '';
SELECT count(*), sum(id) FROM v WHERE t <> repeat('t', 127);
SELECT count(*), sum(id) FROM v WHERE t LIKE '%zesq%';
SELECT sum(length(t)), sum(octet_length(t)), sum(length(x)), sum(arr[2]), md5(min(t)), md5(max(t)) FROM v WHERE s < -10;
SELECT id, length(t), b, length(x), s, cardinality(arr), d, p, i FROM v WHERE id IN (126, 127, 188, 252, 101, 503, 67, 13, 260, 455) ORDER BY id;
SELECT count(*), sum(n * n) FROM (SELECT t, count(*) n FROM v GROUP BY t) q;
SELECT md5(string_agg(concat_ws('|', md5(t), b, ch, md5(x), s, arr[1], d, p, i), ',' ORDER BY id)) FROM v WHERE f;

CREATE TABLE o (ch "char" NOT NULL, nm name, t1 tid, u uuid, f bool, iv interval, mac macaddr, s int2, tz timetz, m8 macaddr8, tx text, u2 uuid, pt point, id int NOT NULL);
INSERT INTO o SELECT chr(65 + g % 26)::"char", CASE WHEN g % 3 > 0 THEN repeat('n', g % 63) END, CASE WHEN g % 5 > 0 THEN format('(%s,%s)', g * 40, g % 9)::tid END,
  CASE WHEN g % 7 > 0 THEN md5(g::text)::uuid END, nullif(g % 4, 0) > 1, CASE WHEN g % 11 > 0 THEN make_interval(0, g % 3, 0, g % 61 - 30, g % 25) END,
  CASE WHEN g % 2 > 0 THEN left(md5(g::text), 12)::macaddr END, nullif(g % 13, 0), CASE WHEN g % 17 > 0 THEN format('%s:30+0%s', g % 24, g % 8)::timetz END,
  left(md5(g::text), 16)::macaddr8, repeat('x', g % 5), md5('u' || g)::uuid, point(g, -g), g
FROM generate_series(1, 3000) g;
-- Row 1231 has no NULL and supplies the constants.
SELECT format(q, c, k) FROM (SELECT key, value FROM o, jsonb_each_text(to_jsonb(o)) WHERE id = 1231 AND key NOT IN ('pt', 'id')) a(c, k), unnest(ARRAY[
  $$SELECT '%1$s <', count(*), sum(id), sum(s) FROM o WHERE %1$I < %2$L$$,
  $$SELECT '%1$s =', count(*), sum(id) FROM o WHERE %1$I = %2$L$$,
  $$SELECT '%1$s all', count(%1$I), count(DISTINCT %1$I), md5(string_agg(%1$I::text, ',' ORDER BY id)) FROM o$$
]) WITH ORDINALITY b(q, p) ORDER BY c, p \gexec
SELECT sum(iv), avg(iv), min(tz), max(t1), sum(pt[1]), bool_and(f), bool_or(f) FROM o WHERE s > 2;
