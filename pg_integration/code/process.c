/*
 * process.c
 *		Starting and reaping this backend's compiler processes.
 *
 * A compiler gets a process group of its own, because cancelling a query
 * signals the backend's whole group.  It stays in the backend's session: Linux
 * may share the CPU equally between sessions, whatever their priorities.  It
 * is left running when the backend exits.
 */
#include "postgres.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/latch.h"

#include "deformjit/Job.h"

#include "code/process.h"
#include "server/children.h"

DjProcess dj_processes[DJ_MAX_COMPILERS];

/* Safe in a signal handler.  Other children of the backend are not ours. */
bool
dj_process_has_exited(DjProcess *process)
{
	if (!process->exited)
	{
		int status = 0;
		pid_t result = waitpid(process->pid, &status, WNOHANG);

		if (result > 0)
			process->status = status;
		if (result > 0 || (result < 0 && errno == ECHILD))
			process->exited = true;
	}
	return process->exited;
}

/* Without this, an idle backend would keep its last compiler as a zombie. */
static void
handle_child_exit(int signal_number)
{
	int saved_errno = errno;

	for (int i = 0; i < DJ_MAX_COMPILERS; i++)
		if (dj_processes[i].pid != 0 && !dj_processes[i].exited &&
			dj_process_has_exited(&dj_processes[i]))
			SetLatch(MyLatch);
	errno = saved_errno;
}

/* Returns 0 or an errno.  The child keeps only standard error of ours. */
int
dj_process_start(DjProcess *process, char *const *arguments, int input_fd,
				 int slot_fd)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t pid;
	int error;

	dj_watch_children(handle_child_exit);

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
											  POSIX_SPAWN_SETSIGDEF |
											  POSIX_SPAWN_SETSIGMASK);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);

	posix_spawn_file_actions_init(&files);
	error = posix_spawn_file_actions_adddup2(&files, input_fd, STDIN_FILENO);
	if (error == 0)
		error = posix_spawn_file_actions_adddup2(&files, slot_fd,
												 DJ_SLOT_DESCRIPTOR);
	if (error == 0)
		error = posix_spawn_file_actions_addclosefrom_np(
			&files, DJ_SLOT_DESCRIPTOR + 1);
	if (error == 0)
		error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO,
												 DEVNULL, O_WRONLY, 0);
	if (error == 0)
		error = posix_spawn(&pid, arguments[0], &files, &attributes, arguments,
							environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (error != 0)
		return error;

	process->status = 0;
	process->exited = false;
	process->pid = pid;

	/* Its signal may have come before the handler knew of it. */
	(void) dj_process_has_exited(process);
	return 0;
}

/*
 * Its own child is only told to stop.  A postmaster that is PID 1 inherits
 * that one, and would take its death by a signal for a crash.
 */
void
dj_process_kill(DjProcess *process)
{
	if (dj_process_has_exited(process))
		return;
	kill(process->pid, SIGKILL);
	kill(-process->pid, SIGTERM);
	kill(-process->pid, SIGCONT);
}
