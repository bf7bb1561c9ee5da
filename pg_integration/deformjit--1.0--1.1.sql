\echo Use "ALTER EXTENSION deformjit UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION deformjit_profile(query text, VARIADIC parameters text[] DEFAULT '{}')
RETURNS TABLE (node_id int, parent_id int, node text, copies int, workers int, rows bigint,
               ms float8, share float8, compiled text, kernels text, kernel_rows bigint,
               handed_back bigint, calls text, reason text, expression text, remedy text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION deformjit_profile IS 'runs a query, rolls it back, and says where its time goes';

CREATE FUNCTION deformjit_rare_cases() RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION deformjit_rare_cases IS 'how often this session''s kernels have left a value to the server''s functions';

CREATE FUNCTION deformjit_sorted_rows() RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION deformjit_sorted_rows IS 'rows of this session''s sorts and windows that needed no kernel';

CREATE FUNCTION deformjit_window_rows() RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION deformjit_window_rows IS 'the part of deformjit_sorted_rows() that passed through windows';

CREATE FUNCTION deformjit_cluster_counters()
RETURNS TABLE (kind text, rows bigint, pages bigint, handed_back bigint,
               compiled bigint, cache_hits bigint, failed bigint,
               interpreted bigint, dropped bigint, stats_reset timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE VIEW deformjit_cluster_stats AS SELECT * FROM deformjit_cluster_counters();
COMMENT ON VIEW deformjit_cluster_stats IS 'what each kind of kernel has done in all backends and workers';

CREATE FUNCTION deformjit_cluster_reasons()
RETURNS TABLE (kind text, reason text, rows bigint, places bigint, remedy text)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE VIEW deformjit_reasons AS SELECT * FROM deformjit_cluster_reasons() ORDER BY rows DESC;
COMMENT ON VIEW deformjit_reasons IS 'why the cluster has left rows to the interpreter';

CREATE FUNCTION deformjit_cluster_kernels()
RETURNS TABLE (key text, kind text, bytes bigint, created timestamptz, last_loaded timestamptz,
               compile_ms float8, failure text)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE VIEW deformjit_kernels AS
SELECT key, kind, bytes, created, pg_catalog.clock_timestamp() - created AS age, last_loaded,
       compile_ms, failure
FROM deformjit_cluster_kernels();
COMMENT ON VIEW deformjit_kernels IS 'the kernels in the cache, and those that failed';

CREATE FUNCTION deformjit_reset_cluster_stats() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION deformjit_reset_cluster_stats IS 'zeroes deformjit_cluster_stats and deformjit_reasons';

REVOKE ALL ON FUNCTION deformjit_cluster_counters, deformjit_cluster_reasons,
    deformjit_cluster_kernels, deformjit_reset_cluster_stats FROM PUBLIC;
GRANT EXECUTE ON FUNCTION deformjit_cluster_counters, deformjit_cluster_reasons,
    deformjit_cluster_kernels TO pg_monitor;
GRANT SELECT ON deformjit_cluster_stats, deformjit_reasons, deformjit_kernels TO pg_monitor;
