-- Keys to sort by, in random order. psql variable: rows.
SELECT setseed(0.14);
CREATE TABLE sorts AS
SELECT i AS id, i / 200 AS batch, floor(random() * 1000)::int AS a, floor(random() * 1e9)::int AS b, floor(random() * :rows / 4)::int AS tied,
       md5(i::text) COLLATE "C" AS hex, ('https://example.org/products/' || floor(random() * :rows)) COLLATE "C" AS url,
       (random() * 1000)::numeric(10, 2) AS price
FROM generate_series(1, :rows) i;
CREATE INDEX ON sorts (batch);
VACUUM (FREEZE, ANALYZE) sorts;
