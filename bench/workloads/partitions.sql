-- For bench/memory: 1000 rows in each of many partitions. psql variable: partitions.
CREATE TABLE parted (id int NOT NULL, kind int, amount numeric(12,2), note text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)', i, i * 1000, i * 1000 + 1000)
FROM generate_series(0, :partitions - 1) i \gexec
INSERT INTO parted SELECT g, g % 10, g % 1000 / 10.0, 'n' || g FROM generate_series(0, :partitions * 1000 - 1) g;
VACUUM (FREEZE, ANALYZE);
