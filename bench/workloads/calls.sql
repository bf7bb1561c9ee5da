-- Sales, and things to call that no kernel computes. psql variable: rows.
CREATE TABLE sales (id int NOT NULL, shop int NOT NULL, region int NOT NULL, quantity int NOT NULL, price numeric(12,2) NOT NULL, discount numeric(4,2));
INSERT INTO sales SELECT g, g % 97, g % 5, g % 11, g % 99991 / 100.0, nullif(g % 9, 0) / 100.0 FROM generate_series(1, :rows) g;
CREATE TABLE shops AS SELECT g AS id, g % 4 AS size FROM generate_series(0, 96) g;
ALTER TABLE shops ADD PRIMARY KEY (id);
CREATE FUNCTION size_of(shop int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN shop % 4; END';
VACUUM (FREEZE, ANALYZE) sales, shops;
