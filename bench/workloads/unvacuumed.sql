-- The same rows twice. One table is left as it was loaded, so none of its pages is marked visible to all. psql variable: rows.
CREATE TABLE unvacuumed (id int8 PRIMARY KEY, shop int NOT NULL, quantity int NOT NULL, price numeric(9,2), day date, note text)
  WITH (autovacuum_enabled = off);
INSERT INTO unvacuumed
SELECT i, abs(hashint4(i) % 100), 1 + i % 7, abs(hashint4(-i) % 100000) / 100.0, date '2024-01-01' + i % 730, 'note ' || i
FROM generate_series(1, :rows) i;
CREATE INDEX ON unvacuumed (shop);
CREATE TABLE vacuumed (LIKE unvacuumed INCLUDING INDEXES);
INSERT INTO vacuumed TABLE unvacuumed;
ANALYZE unvacuumed;
VACUUM (FREEZE, ANALYZE) vacuumed;
