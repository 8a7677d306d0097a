/* Preloaded into every process under `shadersim exec`. It shows shadersim each
 * program that is about to start, and starts the command that it gets back.
 * src/exec/launch.rs decides what that is.
 *
 * The caller may be the child of a vfork, so all memory is on the stack. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "server.h"

enum answer { KEPT, WRAPPED, REFUSED };

/* How to start a command. With no `spawned`, it replaces this process. */
struct manner {
    bool searches, only_if_wrapped;
    pid_t *spawned;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static char server[sizeof(struct sockaddr_un)];
/* Set if the loader was started with this program as its argument. */
static char own_program[PATH_MAX];
static __typeof__(execve) *real_execve, *real_execvpe;
static __typeof__(posix_spawn) *real_spawn, *real_spawnp;
static __typeof__(readlink) *real_readlink;

static void find_real_functions(void)
{
    if (real_readlink)
        return;
    real_execve = dlsym(RTLD_NEXT, "execve");
    real_execvpe = dlsym(RTLD_NEXT, "execvpe");
    real_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    real_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
    real_readlink = dlsym(RTLD_NEXT, "readlink");
}

/* Returns 0 or the number of an error. */
static int start(const struct manner *how, const char *file, char *const argv[], char *const envp[])
{
    if (how->spawned)
        return (how->searches ? real_spawnp : real_spawn)(how->spawned, file, how->actions, how->attributes, argv, envp);
    (how->searches ? real_execvpe : real_execve)(file, argv, envp);
    return errno;
}

static char *split(char *text, char *strings[], uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, text += strlen(text) + 1)
        strings[i] = text;
    strings[count] = NULL;
    return text;
}

static int launch(struct manner how, const char *file, char *const argv[], char *const envp[])
{
    find_real_functions();
    if (own_program[0] && strcmp(file, "/proc/self/exe") == 0)
        file = own_program;
    int fd = server[0] ? call_server(server, WANTS_LAUNCH) : -1;
    if (fd < 0)
        return how.only_if_wrapped ? 0 : start(&how, file, argv, envp);

    char folder[PATH_MAX];
    char *path = getenv("PATH") ?: "/bin:/usr/bin";
    send_strings(fd, (char *[]){(char *)file, getcwd(folder, sizeof folder) ?: "", how.searches ? path : "", NULL});
    send_strings(fd, argv);
    send_strings(fd, envp);

    struct { uint32_t answer, arguments, variables, size; } reply;
    stream_read(fd, &reply, sizeof reply);
    char text[reply.size], *new_argv[reply.arguments + 1], *new_envp[reply.variables + 1];
    stream_read(fd, text, reply.size);
    close(fd);
    split(split(text + strlen(text) + 1, new_argv, reply.arguments), new_envp, reply.variables);
    if (reply.answer == REFUSED)
        return ELIBBAD;
    return how.only_if_wrapped && reply.answer == KEPT ? 0 : start(&how, text, new_argv, new_envp);
}

/* A program may have started unseen: by a script's first line, or from a static parent. */
__attribute__((constructor)) static void begin(int argc, char *argv[], char *envp[])
{
    (void)argc;
    find_real_functions();
    snprintf(server, sizeof server, "%s", getenv("SHADERSIM_SERVER") ?: "");
    if (getauxval(AT_BASE) == 0) {
        if (!realpath((const char *)getauxval(AT_EXECFN), own_program))
            own_program[0] = 0;
        return;
    }
    char program[PATH_MAX] = "";
    if (real_readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
        launch((struct manner){.only_if_wrapped = true}, program, argv, envp) != 0)
        _exit(126);
}

/* A program that looks for its own files must not find the loader's. */
ssize_t readlink(const char *path, char *target, size_t size)
{
    find_real_functions();
    if (!own_program[0] || strcmp(path, "/proc/self/exe") != 0)
        return real_readlink(path, target, size);
    size = strnlen(own_program, size);
    memcpy(target, own_program, size);
    return (ssize_t)size;
}

static int replace(bool searches, const char *file, char *const argv[], char *const envp[])
{
    errno = launch((struct manner){.searches = searches}, file, argv, envp);
    return -1;
}

int execve(const char *file, char *const argv[], char *const envp[])
{
    return replace(false, file, argv, envp);
}

int execv(const char *file, char *const argv[])
{
    return replace(false, file, argv, environ);
}

int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return replace(true, file, argv, envp);
}

int execvp(const char *file, char *const argv[])
{
    return replace(true, file, argv, environ);
}

int posix_spawn(pid_t *process, const char *file, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    pid_t unwanted;
    return launch((struct manner){false, false, process ?: &unwanted, actions, attributes}, file, argv, envp);
}

int posix_spawnp(pid_t *process, const char *file, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    pid_t unwanted;
    return launch((struct manner){true, false, process ?: &unwanted, actions, attributes}, file, argv, envp);
}
