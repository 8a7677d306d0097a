/* Starts the program of `shadersim exec`, and sees to it that no descendant
 * outlives shadersim, however that ends.
 *
 * Usage: keeper PIPE PROGRAM ARGUMENT...
 * The program's wait status goes to the descriptor PIPE. The keeper ends when
 * it has no descendants, and on SIGTERM it ends them all. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The children of a child that dies become ours, so this reaches all descendants. */
static void end_descendants(void)
{
    do {
        FILE *children = fopen("/proc/thread-self/children", "r");
        if (!children)
            return;
        for (int child; fscanf(children, "%d", &child) == 1;)
            kill(child, SIGKILL);
        fclose(children);
    } while (wait(NULL) > 0);
}

int main(int argc, char *argv[])
{
    if (argc < 3)
        return 2;
    int pipe = atoi(argv[1]);
    fcntl(pipe, F_SETFD, FD_CLOEXEC);
    sigset_t all, before, awaited;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    pid_t program = fork();
    if (program == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(126);
    }
    /* A signal to shadersim's whole group must leave the keeper to clean up. */
    setpgid(0, 0);

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    while (program > 0 && sigwaitinfo(&awaited, NULL) != SIGTERM) {
        int status;
        pid_t ended;
        while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
            if (ended == program && write(pipe, &status, sizeof status) < 0)
                program = 0;
        if (ended < 0)
            break;
    }
    end_descendants();
    return 0;
}
