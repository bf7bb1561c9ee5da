-- Tuple deforming: 8 layouts x 0..40 extra int columns. Query: SELECT sum(a) FROM deform_<test>_<extra>.
-- test:          1    2     3    4     5    6     7    8
-- first column:  int  text  int  text  int  text  int  text   (NULL in 3, 4, 7, 8)
-- last column:   NOT NULL in 1-4, NULL in 5-8
-- psql variables: rows, extras (for example '{0,10,20,30,40}').
SELECT format('CREATE TABLE %I (first %s, %s a int NOT NULL, last int %s)', name, first_type, extra_columns, last_constraint),
       format('INSERT INTO %I SELECT %s, %s g %% 1000, %s FROM generate_series(1, %s) g',
              name, first_value, repeat('g, ', extra), last_value, :rows),
       format('VACUUM (FREEZE, ANALYZE) %I', name)
FROM generate_series(1, 8) test, unnest(:'extras'::int[]) extra,
LATERAL (SELECT format('deform_%s_%s', test, extra) AS name,
                (ARRAY['int NOT NULL', 'text NOT NULL', 'int', 'text'])[(test - 1) % 4 + 1] AS first_type,
                (ARRAY['g', '''0''', 'NULL', 'NULL'])[(test - 1) % 4 + 1] AS first_value,
                CASE WHEN test <= 4 THEN 'NOT NULL' ELSE '' END AS last_constraint,
                CASE WHEN test <= 4 THEN 'g' ELSE 'NULL' END AS last_value,
                (SELECT string_agg(format('c%s int NOT NULL,', i), ' ') FROM generate_series(1, extra) i) AS extra_columns) t
\gexec
