-- Numeric aggregates at three precisions. psql variable: rows.
-- 72 queries: 3 tables x {max, min, sum, avg, variance, all five}(amount)
--             x {no qual, WHERE order_date > '2025-01-01'} x {no grouping, GROUP BY order_date}.
CREATE TABLE numeric_9  (id bigint NOT NULL, order_date date, amount numeric(9, 2));
CREATE TABLE numeric_18 (id bigint NOT NULL, order_date date, amount numeric(18, 2));
CREATE TABLE numeric_38 (id bigint NOT NULL, order_date date, amount numeric(38, 2));
CREATE TEMP VIEW source AS
    SELECT s::numeric AS n, s AS id, date '2024-01-01' + s % 730 AS order_date FROM generate_series(1, :rows) s;
INSERT INTO numeric_9  SELECT id, order_date, (n % 1331) * (n % 1331) * 1.31 FROM source;
INSERT INTO numeric_18 SELECT id, order_date, n * n % 998244353 * n % 1000000007 * 133.31 FROM source;
INSERT INTO numeric_38 SELECT id, order_date, n * n * n * 133.31 FROM source;
VACUUM (FREEZE, ANALYZE) numeric_9, numeric_18, numeric_38;
