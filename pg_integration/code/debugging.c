/*
 * debugging.c
 *		jit_dump_bitcode and jit_profiling_support.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jit/jit.h"
#include "miscadmin.h"
#include "storage/fd.h"

#include "code/compiler.h"
#include "code/debugging.h"

static void
write_file(const char *path, int flags, const StringInfoData *contents)
{
	int fd = BasicOpenFile(path, flags | O_WRONLY | O_CREAT | O_CLOEXEC |
									 O_NOFOLLOW | O_NONBLOCK);
	struct stat status;
	bool written = false;

	/* Anybody can put a file in /tmp first. */
	if (fd >= 0 && fstat(fd, &status) == 0)
	{
		errno = EPERM;
		written = status.st_uid == geteuid() && status.st_nlink == 1 &&
				  write(fd, contents->data, contents->len) == contents->len;
	}
	if (!written)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", path));
	if (fd >= 0)
		close(fd);
}

/* Like llvmjit's, the files are in the data directory, named by PID. */
static void
dump_bitcode(const DjShape *shape, const char *name)
{
	char *path = psprintf("%d.%s.bc", MyProcPid, name);
	char reason[DJ_MAX_REASON];
	StringInfoData bitcode;

	initStringInfo(&bitcode);
	if (access(path, F_OK) != 0)
	{
		if (dj_compiler_render(shape->description, "bitcode", &bitcode,
							   reason))
			write_file(path, O_TRUNC, &bitcode);
		else
			ereport(LOG, errmsg("could not dump bitcode: %s", reason));
	}
	pfree(bitcode.data);
	pfree(path);
}

/* perf looks up addresses in anonymous memory in this file. */
static void
add_to_perf_map(const DjCode *code, const char *name)
{
	const DJImageHeader *header = code->image.header;
	char *path = psprintf("/tmp/perf-%d.map", MyProcPid);
	StringInfoData line;

	initStringInfo(&line);
	appendStringInfo(&line, "%llx %x %s\n",
					 (unsigned long long) (uintptr_t) header,
					 header->sums_offset, name);
	write_file(path, O_APPEND, &line);
	pfree(line.data);
	pfree(path);
}

/* Called whenever a query starts to use a kernel. */
void
dj_announce_kernel(const DjShape *shape, DjCode *code)
{
	char name[64];

	if (!jit_dump_bitcode && (!jit_profiling_support || code->profiled))
		return;
	snprintf(name, sizeof(name), "deformjit_%s_%016llx",
			 dj_kind_names[shape->kind], (unsigned long long) shape->key);
	if (jit_dump_bitcode)
		dump_bitcode(shape, name);
	if (jit_profiling_support && !code->profiled)
	{
		code->profiled = true;
		if (code == &shape->quick)
			strlcat(name, "_quick", sizeof(name));
		add_to_perf_map(code, name);
	}
}
