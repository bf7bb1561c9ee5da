-- Many groups of ten rows each, whose rows lie far apart. psql variable: rows, the number of groups.
CREATE TABLE groups (k bigint NOT NULL, quantity int NOT NULL, price numeric(12,2) NOT NULL);
INSERT INTO groups SELECT g * 15485863 % :rows, g % 997, g % 99991 / 100.0 FROM generate_series(1::bigint, 10::bigint * :rows) g;
VACUUM (FREEZE, ANALYZE) groups;
