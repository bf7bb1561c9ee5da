/*
 * settings.h
 *		The deformjit.* parameters.  docs/reference.md describes them.
 */
#ifndef DJ_SETTINGS_H
#define DJ_SETTINGS_H

typedef enum DjCompileMode
{
	DJ_COMPILE_BACKGROUND,
	DJ_COMPILE_EAGER
} DjCompileMode;

typedef enum DjTiers
{
	DJ_TIERS_BOTH,
	DJ_TIERS_QUICK,
	DJ_TIERS_OPTIMIZED
} DjTiers;

typedef enum DjEngine
{
	DJ_ENGINE_NATIVE,
	DJ_ENGINE_HYBRID,
	DJ_ENGINE_LLVMJIT
} DjEngine;

#define DJ_DEFAULT_LOOKUP_ROWS 500

/* The upper bound of deformjit.max_compilers. */
#define DJ_MAX_COMPILERS 64

extern int dj_compile_mode;
extern int dj_tiers;
extern int dj_engine;
extern bool dj_scan_enabled;
extern bool dj_aggregate_enabled;
extern bool dj_join_enabled;
extern bool dj_sort_enabled;
extern bool dj_log_stats;
extern int dj_lookup_rows;
extern int dj_compile_rows;
extern int dj_sample_rows;
extern char *dj_compiler_path;
extern int dj_max_compilers;
extern int dj_compile_timeout_ms;
extern int dj_compile_memory_mb;
extern int dj_cache_size_kb;
extern int dj_code_size_kb;

extern void dj_define_settings(void);
extern const char *dj_llvmjit_path(void);

#endif /* DJ_SETTINGS_H */
