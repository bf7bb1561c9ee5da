-- int
SELECT id FROM ragged WHERE owner < 500 AND stock BETWEEN 10 AND 60;
-- late-int
SELECT id FROM ragged WHERE a < 100;
-- int-list
SELECT id FROM ragged WHERE region IN (1, 3, 7, 19, 33) AND active;
-- int-arithmetic
SELECT id FROM ragged WHERE stock * 3 + region > 250;
-- text-equal
SELECT id FROM ragged WHERE code = 'a';
-- text-prefix
SELECT id FROM ragged WHERE title LIKE 'ab%';
-- text-substring
SELECT id FROM ragged WHERE title LIKE '%abc%';
-- numeric
SELECT id FROM ragged WHERE price BETWEEN 100 AND 999.99;
-- timestamp
SELECT id FROM ragged WHERE seen >= '2024-02-01 00:00+00' AND updated < '2024-06-01 00:00+00';
-- last-week
SELECT id FROM ragged WHERE created > timestamptz '2025-11-25 00:00+00' - interval '7 days';
-- mixed-and
SELECT id, title, price FROM ragged
WHERE kind <> 3 AND price > 5000 AND title LIKE '%f%' AND created >= '2024-01-15 00:00+00';
-- mixed-or
SELECT id, code FROM ragged
WHERE owner = 42 OR price < 50 OR code = 'ff' OR (shipped IS NULL AND rating > 0.99);
