-- count
SELECT k, count(*) FROM groups GROUP BY k;
-- three-aggregates
SELECT k, count(*), sum(price), max(quantity) FROM groups GROUP BY k;
