\echo Use "CREATE EXTENSION deformjit" to load this file. \quit

CREATE FUNCTION deformjit_ir(regclass) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION deformjit_ir IS 'the LLVM IR of a deformer for all columns of a table';

CREATE FUNCTION deformjit_explain(query text)
RETURNS TABLE (node_id int, node text, kind text, rows bigint, pages bigint,
               rows_per_batch float8, handed_back bigint, reason text,
               description text, ir text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION deformjit_explain IS 'runs a query, rolls it back, and lists its kernels';

CREATE FUNCTION deformjit_counters()
RETURNS TABLE (kind text, rows bigint, pages bigint, handed_back bigint,
               compiled bigint, cache_hits bigint, failed bigint)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE VIEW deformjit_stats AS SELECT * FROM deformjit_counters();
COMMENT ON VIEW deformjit_stats IS 'what each kind of kernel has done in this session';
GRANT SELECT ON deformjit_stats TO PUBLIC;

CREATE FUNCTION deformjit_clear_cache() RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION deformjit_clear_cache IS 'removes all compiled kernels from the cache on disk';

CREATE FUNCTION deformjit_btree_comparisons(
    OUT descents bigint, OUT tuples bigint, OUT columns bigint, OUT prefix_columns_saved bigint,
    OUT separator_tuples_saved bigint, OUT separator_columns_saved bigint)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION deformjit_btree_comparisons IS 'what this session''s descents have compared under deformjit.btree_verify';
