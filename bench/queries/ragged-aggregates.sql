-- filtered
SELECT count(*), sum(price), avg(stock), max(seen) FROM ragged WHERE active AND region < 20;
-- filter-clauses
SELECT count(*) FILTER (WHERE flag), sum(price) FILTER (WHERE kind = 1),
       min(shipped) FILTER (WHERE stock > 40), max(weight)
FROM ragged;
-- by-smallint
SELECT kind, count(*), sum(a), avg(price) FROM ragged GROUP BY kind;
-- by-two-keys
SELECT region, active, count(note), sum(stock), min(price), max(updated)
FROM ragged WHERE owner > 100 GROUP BY region, active;
-- by-5000-owners
SELECT owner, count(*), sum(price), max(rating) FROM ragged GROUP BY owner;
-- by-text
SELECT code, count(*), sum(price) FROM ragged WHERE code LIKE '_' OR code LIKE '__' GROUP BY code;
-- by-date
SELECT shipped, count(*), avg(stock) FROM ragged WHERE price > 1000 GROUP BY shipped;
-- by-expression
SELECT a % 10, sum(price * stock), sum(CASE WHEN flag THEN stock ELSE 0 END)
FROM ragged WHERE title LIKE '%a%' GROUP BY 1;
