-- The tables of tools/demo. psql variable: rows.
CREATE TABLE sales (
    id bigint NOT NULL, sold date NOT NULL, shop int NOT NULL, product text NOT NULL,
    coupon int, quantity smallint NOT NULL, price numeric(10,2) NOT NULL);
INSERT INTO sales
SELECT g, date '2024-01-01' + g % 730, g % 20, 'product ' || g % 997, nullif(g % 5, 0), 1 + g % 9, g % 9973 * 0.03
FROM generate_series(1, :rows) g;
VACUUM (FREEZE, ANALYZE) sales;
CREATE TABLE shops AS SELECT g AS id, 'region ' || g % 4 AS region FROM generate_series(0, 19) g;
ANALYZE shops;
