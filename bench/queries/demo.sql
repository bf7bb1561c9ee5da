-- filter
SELECT id, product FROM sales WHERE quantity = 9 AND coupon IS NULL AND sold = '2024-12-26';
-- sum
SELECT sum(price) FROM sales;
-- like
SELECT count(*) FROM sales WHERE product LIKE '%42%' AND price > 100;
-- report
SELECT shop, count(*), sum(quantity * price), avg(price) FROM sales WHERE sold >= '2024-03-01' GROUP BY shop;
-- dashboard
SELECT date_trunc('month', sold), count(DISTINCT shop), sum(price) FROM sales GROUP BY 1 ORDER BY 1;
-- join
SELECT region, sum(quantity * price) FROM sales JOIN shops ON shops.id = shop GROUP BY region;
