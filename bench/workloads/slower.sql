-- Kinds of statement on which a JIT provider can lose to jit = off. Each row of the table "slower" is timed prepared, "times" times in a row.
-- To add one, append an INSERT at the end, and put what it reads before the VACUUM. psql variable: list_only, which leaves out the data.
\if :{?list_only}
\else
CREATE TABLE outer_rows AS SELECT generate_series(1, 20000) AS a;
CREATE TABLE rules AS SELECT i AS a, 'item ' || md5(i::text) AS s FROM generate_series(1, 1000) i;
CREATE TABLE small AS SELECT i AS a, md5(i::text) AS s FROM generate_series(1, 4000) i;
CREATE TABLE long_texts AS SELECT repeat('x', 1900) || i AS s FROM generate_series(1, 3000) i;
CREATE TABLE dim AS SELECT i % 10 AS k, i AS x FROM generate_series(1, 500) i;
SELECT format('CREATE TABLE wide AS SELECT i %% 10 AS k, %s, i AS z FROM generate_series(1, 10000) i',
              string_agg(format('CASE WHEN i %% 7 <> %s THEN ''v'' || i END AS c%s', j % 7, j), ', ' ORDER BY j))
FROM generate_series(1, 40) j \gexec
SELECT format('CREATE TABLE widest AS SELECT %s FROM generate_series(1, 3000) i',
              string_agg(format('nullif((i %% 9)::text, %L) AS c%s', j % 9, j), ', ' ORDER BY j))
FROM generate_series(0, 1599) j \gexec
CREATE TABLE parts (a int, b int, s text) PARTITION BY HASH (b);
SELECT format('CREATE TABLE parts_%s PARTITION OF parts FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', i) FROM generate_series(0, 99) i \gexec
INSERT INTO parts SELECT i, i, 'v' || i FROM generate_series(0, 99999) i;
CREATE INDEX ON small (a);
CREATE FUNCTION point_reads() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE total bigint := 0; one text;
BEGIN
  FOR i IN 1..4000 LOOP SELECT s INTO one FROM small WHERE a = i; total := total + length(one); END LOOP;
  RETURN total;
END $$;
CREATE TABLE many_parts (a int, b int) PARTITION BY RANGE (b);
SELECT format('CREATE TABLE many_parts_%s PARTITION OF many_parts FOR VALUES FROM (%s) TO (%s)', i, i * 100, i * 100 + 100) FROM generate_series(0, 399) i \gexec
INSERT INTO many_parts SELECT i, i FROM generate_series(0, 39999) i;
CREATE TABLE keys AS SELECT i AS a, repeat(md5(i::text), 8) AS s FROM generate_series(1, 50000) i;
CREATE TABLE triples AS SELECT i / 3 AS k, i AS a FROM generate_series(0, 299999) i;
CREATE INDEX ON triples (k);
SELECT format('CREATE TABLE letters AS SELECT %s FROM generate_series(1, 100000) i, mod(i * 7919, 24000) k',
              string_agg(format('chr(65 + k / %s %% 3) AS c%s', (3 ^ (j % 10))::int, j), ', ' ORDER BY j))
FROM generate_series(0, 23) j \gexec
SELECT format($$CREATE FUNCTION groups_of_letters() RETURNS bigint LANGUAGE plpgsql SET work_mem = '4MB' SET enable_sort = off AS
              'BEGIN RETURN count(*) FROM (SELECT DISTINCT %s FROM letters) g; END'$$, string_agg('c' || j, ', ' ORDER BY j))
FROM generate_series(0, 23) j \gexec
CREATE TABLE compressed AS SELECT i AS a, repeat(md5(i::text), CASE WHEN i % 5 < 2 THEN 100 ELSE 1 END) AS s FROM generate_series(1, 50000) i;
CREATE TABLE out_of_line (a int, s text);
ALTER TABLE out_of_line ALTER s SET STORAGE EXTERNAL;
INSERT INTO out_of_line SELECT i, repeat(md5(i::text), 100) FROM generate_series(1, 10000) i;
CREATE TABLE odd_times AS
SELECT timestamptz 'infinity' AS never, timestamptz '2000-01-01' + i::bigint * 7919 % 1000003 * interval '3 days' AS scattered
FROM generate_series(1, 200000) i;
CREATE TABLE greek AS SELECT i AS a, repeat('Οδυσσεύς ', 1 + i % 8) || i AS s, ' ' || i AS padded FROM generate_series(1, 100000) i;
CREATE TABLE documents AS
SELECT jsonb_build_object('tags', jsonb_build_array(i, 'a'), 'n', i) AS d,
       CASE WHEN i % 20 = 0 THEN (SELECT jsonb_object_agg('key' || j, i) FROM generate_series(1, 400) j) END AS compressed
FROM generate_series(1, 100000) i;
CREATE TABLE not_numbers AS SELECT i AS a, 'NaN'::numeric(12,2) AS n FROM generate_series(1, 200000) i;
SELECT format('CREATE TABLE few AS SELECT %s FROM generate_series(1, 200) i', string_agg(format('i + %s AS c%1$s', j), ', ' ORDER BY j))
FROM generate_series(0, 19) j \gexec
-- 400 shapes, each far below deformjit.compile_rows. The setting keeps the benchmark's warm-up from compiling them.
CREATE FUNCTION cold_shapes() RETURNS bigint LANGUAGE plpgsql SET deformjit.compile = background AS $$
DECLARE total bigint := 0; one bigint;
BEGIN
  FOR i IN 0..399 LOOP
    EXECUTE format('SELECT sum(c%s) FROM few WHERE c%s > 100', i / 20, i % 20) INTO one;
    total := total + one;
  END LOOP;
  RETURN total;
END $$;
CREATE TABLE long_arrays AS SELECT i AS a, ARRAY(SELECT generate_series(i % 2, 400)) AS items FROM generate_series(1, 10000) i;
SELECT format('CREATE TYPE country AS ENUM (%s)', string_agg(quote_literal(i), ', ')) FROM generate_series(1, 250) i \gexec
CREATE TABLE visits AS SELECT (i % 250 + 1)::text::country AS c FROM generate_series(1, 1000) i;
CREATE TABLE unsorted AS SELECT i AS a, abs(hashint4(i)) AS r, repeat('x', abs(hashint4(i)) % 600) COLLATE "C" AS nested FROM generate_series(1, 50000) i;
CREATE TABLE scattered AS SELECT i * 7919 % 100003 AS k, i % 10 AS d, i AS a FROM generate_series(1, 100000) i;
CREATE INDEX ON scattered (k);
CREATE INDEX ON scattered (d, k);
CREATE TABLE sparse_index AS SELECT i AS k, i AS a FROM generate_series(1, 100000) i;
CREATE INDEX ON sparse_index (k) WITH (fillfactor = 50);

VACUUM (FREEZE, ANALYZE);
\endif

CREATE TABLE slower (name text PRIMARY KEY, times int, statement text);
INSERT INTO slower VALUES ('rescan_stops_early', 1, (SELECT format('SELECT sum((SELECT a FROM rules r WHERE %s AND r.a <= o.a LIMIT 1)) FROM outer_rows o', string_agg(format('s NOT LIKE ''%%bad%s%%''', i), ' AND ')) FROM generate_series(0, 9) i));
INSERT INTO slower VALUES ('exists_stops_early', 3, $$SELECT count(*) FROM outer_rows o WHERE a < 0 OR EXISTS (SELECT FROM rules r WHERE s LIKE '%item%' AND r.a <= o.a)$$);
INSERT INTO slower VALUES ('wide_row_meets_many', 1, 'SELECT count(*) FROM wide JOIN dim USING (k) WHERE wide.z < dim.x');
INSERT INTO slower VALUES ('wide_row_and_set_function', 1, 'SELECT count(u) + count(c39) + count(z) FROM (SELECT c39, z, generate_series(1, 30) u FROM wide OFFSET 0) s');
INSERT INTO slower VALUES ('long_list', 50, (SELECT format('SELECT count(*) FROM rules WHERE a IN (%s)', string_agg((i * 7919 % 1000003)::text, ',')) FROM generate_series(1, 10000) i));
INSERT INTO slower VALUES ('long_list_per_partition', 1, (SELECT format('SELECT count(*) FROM parts WHERE s IN (%s)', string_agg(quote_literal('v' || i * 7919 % 1000003), ',')) FROM generate_series(1, 10000) i));
INSERT INTO slower VALUES ('big_case_per_partition', 3, (SELECT format('SELECT sum(CASE %s END) FROM parts', string_agg(format('WHEN a < %s THEN %s', 100000 + i, i), ' ')) FROM generate_series(1, 200) i));
INSERT INTO slower VALUES ('refused_case_per_partition', 3, (SELECT format('SELECT sum(CASE %s END) FROM parts', string_agg(format('WHEN a < %s THEN %s', 100000 + i, i), ' ')) FROM generate_series(1, 2000) i));
INSERT INTO slower VALUES ('short_list_long_texts', 50, $$SELECT count(*) FROM long_texts WHERE s IN ('a', 'b', 'c', 'd', 'e')$$);
INSERT INTO slower VALUES ('every_row_a_group', 30, 'SELECT count(n) FROM (SELECT count(*) AS n FROM small GROUP BY s) g');
INSERT INTO slower VALUES ('last_of_1600_columns', 3, 'SELECT count(c1599) FROM widest');
INSERT INTO slower VALUES ('pruned_while_running', 100, 'SELECT sum(a) FROM parts WHERE b = (SELECT 77)');
INSERT INTO slower VALUES ('point_reads_in_a_loop', 3, 'SELECT point_reads()');
INSERT INTO slower VALUES ('pruned_from_400_partitions', 50, 'SELECT b % 3, count(*), sum(a) FROM many_parts WHERE b = (SELECT 777) AND a > 0 GROUP BY 1');
INSERT INTO slower VALUES ('costly_group_key', 1, 'SELECT count(n) FROM (SELECT count(*) AS n FROM keys GROUP BY md5(s)) g');
INSERT INTO slower VALUES ('sorted_groups_of_three', 1, 'SELECT k, count(*), sum(a) FROM triples GROUP BY k ORDER BY k OFFSET 99990');
INSERT INTO slower VALUES ('sorted_rollup_of_threes', 1, 'SELECT k, count(*), sum(a) FROM triples GROUP BY ROLLUP (k) ORDER BY k OFFSET 99990');
INSERT INTO slower VALUES ('groups_handed_back', 1, 'SELECT groups_of_letters()');
INSERT INTO slower VALUES ('shapes_never_hot', 2, 'SELECT cold_shapes()');
INSERT INTO slower VALUES ('compressed_values', 1, $$SELECT count(*), sum(a) FROM compressed WHERE s LIKE 'a%'$$);
INSERT INTO slower VALUES ('out_of_line_values', 1, $$SELECT count(*), sum(a) FROM out_of_line WHERE s LIKE 'a%'$$);
INSERT INTO slower VALUES ('every_row_a_rare_path', 2, 'SELECT count(*) FROM not_numbers WHERE n * 2 > 100');
INSERT INTO slower VALUES ('every_time_infinite', 2, $$SELECT count(extract(year FROM never)) FROM odd_times$$);
INSERT INTO slower VALUES ('times_across_millennia', 2, $$SELECT count(scattered AT TIME ZONE 'Europe/Berlin') FROM odd_times$$);
INSERT INTO slower VALUES ('case_of_wide_letters', 1, $$SELECT count(*) FROM greek WHERE s ILIKE '%ΣΕΎΣ 77%'$$);
INSERT INTO slower VALUES ('case_of_wide_letters_icu', 1, format($$SELECT count(*) FROM greek WHERE s COLLATE %I ILIKE '%%ΣΕΎΣ 77%%'$$, coalesce((SELECT collname FROM pg_collation WHERE collname = 'und-x-icu'), 'default')));
INSERT INTO slower VALUES ('case_of_long_texts', 5, 'SELECT sum(length(upper(s))) FROM long_texts');
INSERT INTO slower VALUES ('parts_of_wide_letters', 1, 'SELECT sum(length(right(substr(s, 3), 20))) FROM greek');
INSERT INTO slower VALUES ('pattern_starts_everywhere', 1, $$SELECT count(*) FROM long_texts WHERE s LIKE '%x_y%'$$);
INSERT INTO slower VALUES ('regex_literal_in_every_row', 20, $$SELECT count(*) FROM rules WHERE s ~ 'item [0-7]'$$);
INSERT INTO slower VALUES ('numbers_with_blanks', 2, 'SELECT sum(padded::int) FROM greek');
INSERT INTO slower VALUES ('text_of_json_arrays', 1, $$SELECT count(d ->> 'tags') FROM documents$$);
INSERT INTO slower VALUES ('compressed_documents', 1, $$SELECT count(*) FROM documents WHERE compressed ->> 'key7' = '20'$$);
INSERT INTO slower VALUES ('first_item_of_long_arrays', 5, 'SELECT count(*) FROM long_arrays WHERE 1 = ANY (items)');
INSERT INTO slower VALUES ('few_rows_of_a_large_enum', 200, $$SELECT count(*) FROM visits WHERE c < '100'$$);
INSERT INTO slower VALUES ('nothing_but_borrowed_steps', 1, 'SELECT max((ARRAY[k, a])[2]), count(ROW(k, a)) FROM triples WHERE (k, a) > (5, 5)');
INSERT INTO slower VALUES ('nothing_but_a_hashed_subplan', 1, 'SELECT count(*) FROM triples WHERE k NOT IN (SELECT x FROM dim)');
INSERT INTO slower VALUES ('sort_of_sorted_rows', 2, 'SELECT a FROM triples ORDER BY a OFFSET 299990');
INSERT INTO slower VALUES ('sort_with_every_key_twice', 5, 'SELECT a FROM unsorted ORDER BY r % 25000 OFFSET 49990');
INSERT INTO slower VALUES ('sort_by_nested_prefixes', 2, 'SELECT a FROM unsorted ORDER BY nested OFFSET 49990');
INSERT INTO slower VALUES ('sort_by_toasted_key', 1, 'SELECT a FROM compressed ORDER BY s OFFSET 49990');
INSERT INTO slower VALUES ('sort_by_unencoded_key', 3, 'SELECT a FROM unsorted ORDER BY int4send(r) OFFSET 49990');
INSERT INTO slower VALUES ('top_n_takes_every_row', 2, 'SELECT * FROM triples ORDER BY a DESC LIMIT 3');
INSERT INTO slower VALUES ('many_tiny_sorts', 2, 'SELECT sum((SELECT a FROM triples WHERE k = o.a ORDER BY -a OFFSET 2)) FROM outer_rows o');
INSERT INTO slower VALUES ('window_of_one_huge_frame', 1, 'SELECT a, count(*) OVER () FROM triples OFFSET 299990');
INSERT INTO slower VALUES ('windows_of_one_row_each', 1, 'SELECT rank() OVER (PARTITION BY a), count(*) OVER (PARTITION BY a) FROM (SELECT a FROM triples GROUP BY a ORDER BY a) s OFFSET 299990');
INSERT INTO slower VALUES ('window_on_disk', 1, $$SELECT lag(a, 50) OVER (), count(s) OVER () FROM (SELECT a, repeat('x', 1000 + k % 2) AS s FROM triples OFFSET 0) w OFFSET 299990$$);
INSERT INTO slower VALUES ('many_tiny_windows', 2, 'SELECT sum((SELECT rank() OVER (ORDER BY -a) FROM triples WHERE k = o.a OFFSET 2)) FROM outer_rows o');
INSERT INTO slower VALUES ('index_scan_stops_early', 1, 'SELECT sum((SELECT s.a FROM scattered s WHERE k >= o.a AND k < o.a + 40 ORDER BY k LIMIT 1)) FROM outer_rows o');
INSERT INTO slower VALUES ('index_scan_one_row_a_page', 2, 'SELECT a FROM scattered ORDER BY k OFFSET 99990');
INSERT INTO slower VALUES ('index_only_scan_keeps_every_row', 3, 'SELECT d, k FROM scattered WHERE k + d <> 0 ORDER BY d, k OFFSET 99990');
INSERT INTO slower VALUES ('matches_outgrow_their_list', 10, 'SELECT sum(a) FROM scattered WHERE k BETWEEN (SELECT 0) AND (SELECT 3000)');
INSERT INTO slower VALUES ('lookups_find_nothing', 2, 'SELECT count(*), sum(s.a) FROM outer_rows o, LATERAL (SELECT a FROM scattered WHERE k = -o.a OFFSET 0) s');
INSERT INTO slower VALUES ('lookup_keys_never_repeat', 2, 'SELECT count(*), sum(s.a) FROM outer_rows o LEFT JOIN LATERAL (SELECT a FROM scattered WHERE k = o.a OFFSET 0) s ON true');
INSERT INTO slower VALUES ('short_index_scans', 500, 'SELECT a FROM scattered WHERE k BETWEEN 500 AND 504 AND d <> 3 ORDER BY k');
INSERT INTO slower VALUES ('short_bitmap_scans', 500, 'SELECT a FROM scattered WHERE k BETWEEN 500 AND 510');
INSERT INTO slower VALUES ('many_tiny_hash_joins', 2, 'SELECT sum((SELECT count(*) FROM (VALUES (o.a), (1), (2)) x (a) FULL JOIN (VALUES (o.a), (2), (3)) y (a) USING (a))) FROM outer_rows o');
INSERT INTO slower VALUES ('join_stops_early', 3, 'SELECT sum((SELECT r.a FROM rules r LEFT JOIN dim ON dim.x = r.a % 600 WHERE r.a <= o.a LIMIT 1)) FROM outer_rows o');
INSERT INTO slower VALUES ('join_filter_drops_nothing', 5, 'SELECT count(*) FROM triples t JOIN (SELECT * FROM dim WHERE x % 1 = 0) d ON t.a % 500 + 1 = d.x');
INSERT INTO slower VALUES ('wide_row_returned_for_many', 1, 'SELECT c40, z, x FROM wide JOIN dim USING (k) OFFSET 499990');
INSERT INTO slower VALUES ('join_on_toasted_key', 1, 'SELECT count(*) FROM out_of_line a JOIN out_of_line b USING (s)');
INSERT INTO slower VALUES ('join_on_called_hash', 2, 'SELECT count(*) FROM triples t JOIN rules r ON t.k::numeric = r.a::numeric');
INSERT INTO slower VALUES ('many_tiny_merge_joins', 2, 'SELECT sum((SELECT count(*) FROM (VALUES (o.a::bit(16)), (B''1'')) x (a) FULL JOIN (VALUES (B''1''), (B''0'')) y (a) USING (a))) FROM outer_rows o');
INSERT INTO slower VALUES ('merge_on_called_key_returns_all', 2, 'SELECT x.a, y.a FROM (SELECT a::money FROM triples ORDER BY 1) x JOIN (SELECT a::money FROM triples ORDER BY 1) y USING (a) OFFSET 299990');
INSERT INTO slower VALUES ('loop_over_two_rows', 3, 'SELECT count(*) FROM triples t LEFT JOIN (SELECT * FROM dim WHERE x < 3) d ON t.k < d.x');
INSERT INTO slower VALUES ('loop_returns_every_pair', 2, 'SELECT t.a, d.x FROM triples t, (SELECT * FROM dim WHERE x < 3) d OFFSET 9999999');
INSERT INTO slower VALUES ('loop_over_changing_rows', 2, 'SELECT sum((SELECT count(*) FROM generate_series(1, 9) g LEFT JOIN (SELECT * FROM (VALUES (1), (2), (3)) v (x) WHERE x <> o.a OFFSET 0) d ON g < d.x)) FROM outer_rows o');
INSERT INTO slower VALUES ('not_in_toasted_values', 2, 'SELECT count(*) FROM keys WHERE s NOT IN (SELECT s FROM compressed WHERE a < 50)');
INSERT INTO slower VALUES ('not_in_many_values_for_few_rows', 2, 'SELECT count(*) FROM rules WHERE a NOT IN (SELECT a FROM triples)');
INSERT INTO slower VALUES ('subquery_of_one_tiny_scan', 2, 'SELECT (SELECT x FROM dim WHERE x <= o.a LIMIT 1) FROM outer_rows o OFFSET 20000');
INSERT INTO slower VALUES ('lookups_in_cached_leaves', 2, 'SELECT sum((SELECT a FROM sparse_index WHERE k = o.a % 131 * 200)) FROM outer_rows o');
INSERT INTO slower VALUES ('cte_scan_stops_early', 3, 'WITH c AS MATERIALIZED (TABLE rules) SELECT (SELECT count(*) FROM c), sum((SELECT a FROM c WHERE a > o.a % 2 LIMIT 1)) FROM outer_rows o');
INSERT INTO slower VALUES ('cte_scans_in_step', 2, 'WITH c AS MATERIALIZED (SELECT * FROM triples ORDER BY k) SELECT x.a, y.a FROM c x JOIN c y USING (k) OFFSET 899990');
INSERT INTO slower VALUES ('cte_of_wide_rows_returned', 5, 'WITH c AS MATERIALIZED (TABLE long_texts) SELECT * FROM c UNION ALL SELECT * FROM c UNION ALL SELECT * FROM c OFFSET 8990');
INSERT INTO slower VALUES ('misses_never_repeat', 2, 'SELECT o.a FROM (SELECT -a AS a FROM outer_rows OFFSET 0) o, LATERAL (SELECT FROM small WHERE a = o.a OFFSET 0) s');
INSERT INTO slower VALUES ('join_of_three_rows', 1000, 'SELECT s.s, t.a FROM triples t, LATERAL (SELECT s FROM small WHERE a = t.a OFFSET 0) s WHERE t.k = 7');
INSERT INTO slower VALUES ('join_of_forty_rows', 300, 'SELECT s.s, t.a FROM triples t, LATERAL (SELECT s FROM small WHERE a = t.a OFFSET 0) s WHERE t.k BETWEEN 7 AND 19');
INSERT INTO slower VALUES ('sorted_groups_of_one_row', 2, 'SELECT s, min(a::text) FROM (SELECT * FROM keys ORDER BY s COLLATE "C" OFFSET 0) k GROUP BY s COLLATE "C", s OFFSET 9999999');
INSERT INTO slower VALUES ('two_sorted_groups', 1000, 'SELECT k, sum(a) FROM triples WHERE k BETWEEN 7 AND 8 GROUP BY k');
INSERT INTO slower VALUES ('distinct_toasted_keys', 2, 'SELECT DISTINCT ON (s) a FROM compressed ORDER BY s, a OFFSET 9999999');
