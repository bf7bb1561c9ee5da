/*
 * process.h
 *		Starting and reaping this backend's compiler processes.
 */
#ifndef DJ_PROCESS_H
#define DJ_PROCESS_H

#include <signal.h>

#include "session/settings.h"

typedef struct DjProcess
{
	volatile pid_t pid; /* 0 if this entry is free */
	volatile sig_atomic_t exited;
	volatile int status;
} DjProcess;

extern DjProcess dj_processes[DJ_MAX_COMPILERS];

extern int dj_process_start(DjProcess *process, char *const *arguments,
							int input_fd, int slot_fd);
extern bool dj_process_has_exited(DjProcess *process);
extern void dj_process_kill(DjProcess *process);

#endif /* DJ_PROCESS_H */
