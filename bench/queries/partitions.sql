-- aggregate
SELECT kind, count(*), sum(amount), max(id) FROM parted WHERE amount > 5 GROUP BY kind;
-- filter
SELECT id, note FROM parted WHERE amount > 99 AND kind IN (1, 3, 7) AND note LIKE 'n%';
