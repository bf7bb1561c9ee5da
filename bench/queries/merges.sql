-- sum
SELECT sum(c.quantity * p.rate) FROM parents p JOIN children c ON c.parent = p.id;
-- index_only
SELECT count(*) FROM parents p JOIN children c ON c.parent = p.id;
-- rows
SELECT p.id, p.rate, c.quantity FROM parents p LEFT JOIN children c ON c.parent = p.id;
-- group_by_key
SELECT p.id, count(c.id), max(c.quantity) FROM parents p LEFT JOIN children c ON c.parent = p.id GROUP BY p.id ORDER BY p.id;
-- anti
SELECT p.id FROM parents p WHERE NOT EXISTS (SELECT FROM children c WHERE c.parent = p.id AND c.quantity > p.rate);
-- duplicates
SELECT count(*), max(b.rate) FROM parents a JOIN parents b ON a.owner = b.owner AND a.id < b.id;
-- full_on_text
SELECT count(p.id), sum(c.quantity) FROM parents p FULL JOIN children c USING (code);
