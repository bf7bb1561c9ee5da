/*
 * children.h
 *		Learning that a child of this backend has exited.
 */
#ifndef DJ_SERVER_CHILDREN_H
#define DJ_SERVER_CHILDREN_H

#include <signal.h>

/*
 * A backend has no use for SIGCHLD.  If something in it does handle the
 * signal, it keeps it, and the caller finds out about its children only by
 * asking.
 */
static inline void
dj_watch_children(void (*handler)(int))
{
	struct sigaction action;

	if (sigaction(SIGCHLD, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
		return;
	action.sa_handler = handler;
	action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
	sigemptyset(&action.sa_mask);
	sigaction(SIGCHLD, &action, NULL);
}

#endif /* DJ_SERVER_CHILDREN_H */
