-- Guards exact numeric results and their display scale: special values, mixed and negative scales,
-- values and sums beyond 64 and 128 bits, and the scale of avg and variance.
-- RUN: %compare-script %s scan aggregate
\pset null '~'
CREATE TABLE n (id int NOT NULL, k int2, fixed numeric(12,2), mixed numeric, neg numeric(7,-3), frac numeric(4,8), wide numeric(38,0), odd numeric, b int8);
INSERT INTO n SELECT g, g % 4, nullif(g % 1999 - 900, 0) * 1.37, round((g - 2500) / 7.0, g % 9), (g - 1000) * 1234, g % 9999 * 0.00000001,
  99999999999999999999999999999999999999 - g,
  (ARRAY['0', '0.000', '1', '1.00', '-1', '9999', '10000', '0.0001', '0.00001', '9223372036854775807', '9223372036854775808', '-9223372036854775809',
    '170141183460469231731687303715884105727', '-170141183460469231731687303715884105729', '1e260', '1e-70', NULL])[g % 17 + 1]::numeric,
  9223372036854775807 - g FROM generate_series(1, 5000) g;
ANALYZE n;
SELECT format(q, c) FROM unnest('{fixed,mixed,neg,frac,wide,odd,b}'::text[]) WITH ORDINALITY a(c, x), unnest(ARRAY[
  $$SELECT '%1$s', sum(%1$s), count(%1$s) FROM n$$,
  $$SELECT '%1$s', avg(%1$s), min(%1$s), max(%1$s) FROM n WHERE id > 17$$,
  $$SELECT '%1$s', var_samp(%1$s), stddev_pop(%1$s) FROM n$$,
  $$SELECT '%1$s', k, sum(%1$s), avg(%1$s) FROM n WHERE id %% 9 < 3 GROUP BY k ORDER BY k$$,
  $$SELECT '%1$s', sum(%1$s * fixed), sum(%1$s - mixed), sum(%1$s * (1 - frac) * (1 + fixed)) FROM n$$,
  $$SELECT '%1$s', sum(%1$s), avg(%1$s), var_samp(%1$s), var_pop(%1$s) FROM n WHERE id = 4998$$,
  $$SELECT '%1$s', sum(%1$s), avg(%1$s) FROM n WHERE id < 0$$
]) WITH ORDINALITY b(q, y) ORDER BY x, y \gexec
SELECT format('SELECT %L, count(*), sum(id) FROM n WHERE %1$s', x) FROM unnest(ARRAY['fixed = 1.370000', 'fixed = 1.371', 'fixed > 1.365', 'fixed <= -1.375',
  'fixed < 1e30', 'fixed > -1e-30', 'fixed < ''NaN''', 'fixed > ''-Infinity''', 'neg = 1000', 'neg >= 1001', 'frac < 0.000000105', 'mixed = 0', 'mixed > fixed',
  'odd = 1', 'odd = 0', 'odd > 9223372036854775807', 'odd < -9223372036854775808', 'odd BETWEEN 1e-71 AND 0.00001', 'odd > wide', 'wide > b', 'odd IN (1.0, 1e4, NULL)']) x \gexec
SELECT odd, count(*) FROM n WHERE odd BETWEEN -1 AND 1 GROUP BY odd ORDER BY odd;
-- Among equal values min and max keep a particular one, and its scale shows.
SELECT min(odd), max(odd), sum(odd - odd), sum(odd * 0) FROM n WHERE odd = 1;
SELECT sum(fixed / 3), sum(mixed % 7), sum(round(mixed, 1)), sum(mixed::int), sum(mixed::numeric(6,1)), sum(-fixed), sum(abs(mixed)) FROM n;
SELECT sum(wide * wide), sum(wide + wide) FROM n;
SELECT sum(fixed::numeric(4,2)) FROM n;
SELECT sum(fixed / mixed) FROM n;
SELECT max(odd::int8) FROM n;
SELECT sum(odd * 1e131000) FROM n;
-- NaN fits any declared precision; the special values arrive after many ordinary ones.
INSERT INTO n (id, k, fixed, mixed) VALUES (6001, 0, 'NaN', 'NaN'), (6002, 1, 1, 'Infinity'), (6003, 2, 1, '-Infinity'), (6004, 3, 1, 'Infinity'), (6005, 3, 1, '-Infinity');
SELECT k, sum(fixed), max(fixed), sum(mixed), avg(mixed), min(mixed), max(mixed), var_pop(mixed), sum(mixed * 0) FROM n GROUP BY k ORDER BY k;
SELECT sum(fixed), sum(mixed) FROM n WHERE k = 1;
SELECT id FROM n WHERE fixed > 1e20 OR mixed > 1e20 ORDER BY id;
SELECT id FROM n WHERE mixed = 'NaN';
SELECT id FROM n WHERE mixed < -1e300 ORDER BY id;
SELECT sum(mixed::int) FROM n;
