-- two_integers
SELECT id, a, b FROM sorts ORDER BY a, b;
-- text
SELECT id, hex FROM sorts ORDER BY hex;
-- text_with_prefix
SELECT id, url FROM sorts ORDER BY url;
-- tied_integers
SELECT id, tied FROM sorts ORDER BY tied;
-- one_column
SELECT b FROM sorts ORDER BY b;
-- numeric_then_id
SELECT id, price FROM sorts ORDER BY price DESC, id;
-- whole_rows
SELECT * FROM sorts ORDER BY a DESC, hex;
-- incremental
SELECT batch, b FROM sorts ORDER BY batch, b;
-- row_number
SELECT id, row_number() OVER (PARTITION BY a ORDER BY b) FROM sorts;
-- running_sum
SELECT id, sum(price) OVER (PARTITION BY a ORDER BY id) FROM sorts;
-- first_of_each
SELECT id FROM (SELECT id, rank() OVER (PARTITION BY a ORDER BY price DESC) AS r FROM sorts) s WHERE r <= 3;
