-- Comparisons per descent, with and without each shortcut. Run it with psql on the btree workload.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
SET deformjit.compile = eager;
SET deformjit.btree = read;
SET deformjit.btree_verify = on;
CREATE EXTENSION IF NOT EXISTS deformjit;

CREATE FUNCTION pg_temp.per_descent(
    INOUT shape text, OUT tuples numeric, OUT tuples_without_separator numeric, OUT columns numeric,
    OUT without_prefix numeric, OUT without_separator numeric, OUT without_both numeric)
LANGUAGE plpgsql AS $$
DECLARE
    a record := deformjit_btree_comparisons();
    b record;
    n numeric;
    prefix numeric;
    separator numeric;
BEGIN
    EXECUTE format('SELECT count(*) FROM (TABLE btree_%1$s_probe LIMIT 2000) p NATURAL JOIN btree_%1$s', shape);
    b := deformjit_btree_comparisons();
    n := b.descents - a.descents;
    prefix := round((b.prefix_columns_saved - a.prefix_columns_saved) / n, 1);
    separator := round((b.separator_columns_saved - a.separator_columns_saved) / n, 1);
    tuples := round((b.tuples - a.tuples) / n, 1);
    tuples_without_separator := tuples + round((b.separator_tuples_saved - a.separator_tuples_saved) / n, 1);
    columns := round((b.columns - a.columns) / n, 1);
    without_prefix := columns + prefix;
    without_separator := columns + separator;
    without_both := columns + prefix + separator;
END $$;

SELECT counted.* FROM unnest(ARRAY['int', 'tenant', 'prefix']) s, pg_temp.per_descent(s) counted;
