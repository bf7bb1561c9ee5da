/*
 * settings.c
 *		The deformjit.* parameters.
 *
 * None can be PGC_POSTMASTER, since the server loads a provider lazily.
 */
#include "postgres.h"

#include <limits.h>
#include <unistd.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "server/settings.h"
#include "session/settings.h"

int dj_compile_mode;
int dj_tiers;
int dj_engine;
bool dj_scan_enabled;
bool dj_aggregate_enabled;
bool dj_join_enabled;
bool dj_sort_enabled;
bool dj_log_stats;
int dj_lookup_rows;
int dj_compile_rows;
int dj_sample_rows;
char *dj_compiler_path;
int dj_max_compilers;
int dj_compile_timeout_ms;
int dj_compile_memory_mb;
int dj_cache_size_kb;
int dj_code_size_kb;

static const struct config_enum_entry compile_modes[] = {
	{"background", DJ_COMPILE_BACKGROUND, false},
	{"eager", DJ_COMPILE_EAGER, false},
	{NULL, 0, false}};

static const struct config_enum_entry tiers[] = {
	{"both", DJ_TIERS_BOTH, false},
	{"quick", DJ_TIERS_QUICK, false},
	{"optimized", DJ_TIERS_OPTIMIZED, false},
	{NULL, 0, false}};

static const struct config_enum_entry engines[] = {
	{"native", DJ_ENGINE_NATIVE, false},
	{"hybrid", DJ_ENGINE_HYBRID, false},
	{"llvmjit", DJ_ENGINE_LLVMJIT, false},
	{NULL, 0, false}};

const char *
dj_llvmjit_path(void)
{
	static char path[MAXPGPATH];

	snprintf(path, sizeof(path), "%s/llvmjit%s", pkglib_path, DLSUFFIX);
	return path;
}

static bool
check_engine(int *engine, void **extra, GucSource source)
{
	if (*engine == DJ_ENGINE_NATIVE || access(dj_llvmjit_path(), F_OK) == 0)
		return true;
	GUC_check_errdetail(
		"This engine needs PostgreSQL's llvmjit library, which is not installed in this server.");
	return false;
}

static void
define_integer(const char *name, const char *description, int *variable,
			   int initial, int min, int max, GucContext context, int unit)
{
	DJ_DEFINE_SETTING(Int, name, unit, NULL, description, NULL, variable,
					  initial, min, max, context);
}

void
dj_define_settings(void)
{
	DJ_DEFINE_SETTING(Enum, "deformjit.compile", 0, NULL,
					  "Whether queries wait for their kernels.", NULL,
					  &dj_compile_mode, DJ_COMPILE_BACKGROUND, compile_modes,
					  PGC_USERSET);
	DJ_DEFINE_SETTING(
		Enum, "deformjit.tiers", 0, NULL,
		"Whether kernels are compiled quickly, well, or in turn.", NULL,
		&dj_tiers, DJ_TIERS_BOTH, tiers, PGC_USERSET);
	DJ_DEFINE_SETTING(Enum, "deformjit.engine", 0, check_engine,
					  "Which expressions go to the stock llvmjit.", NULL,
					  &dj_engine, DJ_ENGINE_NATIVE, engines, PGC_USERSET);
	DJ_DEFINE_SETTING(Bool, "deformjit.scan", 0, NULL,
					  "Runs sequential scans a page at a time.", NULL,
					  &dj_scan_enabled, true, PGC_USERSET);
	DJ_DEFINE_SETTING(Bool, "deformjit.aggregate", 0, NULL,
					  "Fuses aggregates with their input.", NULL,
					  &dj_aggregate_enabled, true, PGC_USERSET);
	DJ_DEFINE_SETTING(Bool, "deformjit.join", 0, NULL,
					  "Fuses joins with their inputs.", NULL, &dj_join_enabled,
					  true, PGC_USERSET);
	DJ_DEFINE_SETTING(Bool, "deformjit.sort", 0, NULL,
					  "Speeds up sorts and window functions.", NULL,
					  &dj_sort_enabled, true, PGC_USERSET);
	DJ_DEFINE_SETTING(Bool, "deformjit.log_stats", 0, NULL,
					  "Logs each process's counters when it exits.", NULL,
					  &dj_log_stats, false, PGC_SUSET);
	DJ_DEFINE_SETTING(
		String, "deformjit.compiler", GUC_SUPERUSER_ONLY, NULL,
		"The path of deformjit-gen.",
		"If empty, it is looked for beside the library, then beside the server.",
		&dj_compiler_path, "", PGC_SUSET);

	define_integer(
		"deformjit.lookup_rows",
		"Rows that an expression or plan node sees before its kernel is looked up.",
		&dj_lookup_rows, DJ_DEFAULT_LOOKUP_ROWS, 1, INT_MAX, PGC_USERSET, 0);
	define_integer(
		"deformjit.compile_rows",
		"Rows that the cluster interprets before their kernel is compiled.",
		&dj_compile_rows, 100000, 1, INT_MAX, PGC_USERSET, 0);
	define_integer(
		"deformjit.sample_rows",
		"Rows over which a kernel, and then the interpreter, is timed.",
		&dj_sample_rows, 128, 0, 1000000, PGC_USERSET, 0);
	define_integer("deformjit.max_compilers",
				   "Compilers that may run at once in the cluster.",
				   &dj_max_compilers, 2, 1, DJ_MAX_COMPILERS, PGC_SIGHUP, 0);
	define_integer(
		"deformjit.compile_timeout", "Time after which a compiler is stopped.",
		&dj_compile_timeout_ms, 30000, 1, 3600000, PGC_SUSET, GUC_UNIT_MS);
	define_integer("deformjit.compile_memory",
				   "Memory that a compiler may use.", &dj_compile_memory_mb,
				   1024, 1, 1024 * 1024, PGC_SUSET, GUC_UNIT_MB);
	define_integer("deformjit.cache_size",
				   "Disk space for compiled kernels in the cluster.",
				   &dj_cache_size_kb, 64 * 1024, 16, MAX_KILOBYTES, PGC_SIGHUP,
				   GUC_UNIT_KB);
	define_integer("deformjit.code_size",
				   "Memory for the kernels that a session keeps loaded.",
				   &dj_code_size_kb, 4 * 1024, 0, MAX_KILOBYTES, PGC_SUSET,
				   GUC_UNIT_KB);
}
