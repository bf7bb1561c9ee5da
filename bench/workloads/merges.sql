-- Two tables to join in the order of their indexes, or sorted. psql variable: rows.
SELECT setseed(0.14);
CREATE TABLE parents AS
SELECT i AS id, floor(random() * :rows / 16)::int AS owner, md5(i::text) COLLATE "C" AS code, (random() * 100)::numeric(8, 2) AS rate
FROM generate_series(1, :rows / 4) i;
CREATE TABLE children AS
SELECT i AS id, 1 + (i * 0.22)::int AS parent, md5((1 + (i * 0.22)::int)::text) COLLATE "C" AS code, floor(random() * 50)::int AS quantity
FROM generate_series(1, :rows) i;
ALTER TABLE parents ADD PRIMARY KEY (id);
CREATE INDEX ON children (parent);
VACUUM (FREEZE, ANALYZE) parents, children;
