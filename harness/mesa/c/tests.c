/* Under `shadersim exec`, tells shadersim where each test begins and ends, and
 * lets it turn a pass into a failure. src/exec/process.rs is the other end.
 *
 * dEQP and piglit are recognised by the formats with which they print their
 * results. In any other program, the test is the whole process. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bridge.h"
#include "stream.h"

/* These lie above the numbers of ioctls. */
enum note { BEGINS = 0x100, ENDS, EXITS, DIES };
enum { OBJECTION_SIZE = 256 };

static const char DEQP_BEGINS[] = "\nTest case '%s'..\n";
static const char DEQP_ENDS[] = "  %s (%s)\n";
static const char PIGLIT_ENDS[] = "PIGLIT: {\"result\": \"%s\" }\n";

static bool is_served, in_case;
static int watched_socket = -1;
static pid_t watched_process;
static int (*real_print)(FILE *, int, const char *, va_list);

/* Returns whether shadersim objects to the test that has ended, and why in `objection`. */
static bool tell(enum note note, const char *first, const char *second, char objection[OBJECTION_SIZE])
{
    struct header header = {note, 0, true, {0, (uint32_t)strlen(first), (uint32_t)strlen(second)}};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)first, header.sizes[1]}, {(void *)second, header.sizes[2]}};
    int socket = acquire_socket();
    stream_write(socket, parts, 3);
    stream_read(socket, &(int32_t){0}, sizeof(int32_t));
    stream_read(socket, objection, OBJECTION_SIZE);
    release_socket();
    return objection[0] != 0;
}

static void exits(int status, void *unused)
{
    (void)unused;
    char objection[OBJECTION_SIZE], digits[4];
    snprintf(digits, sizeof digits, "%d", status & 0xff);
    if (watched_process == getpid() && tell(EXITS, digits, "", objection) && status == 0)
        exit(1);
}

static void dies(int number)
{
    struct header header = {DIES, (uint32_t)number, false, {0}};
    if (watched_process == getpid())
        stream_write(watched_socket, &(struct iovec){&header, sizeof header}, 1);
    raise(number);
}

void watch_process(int socket)
{
    watched_socket = socket;
    watched_process = getpid();
    on_exit(exits, NULL);
    const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction now;
        if (sigaction(fatal[i], NULL, &now) == 0 && now.sa_handler == SIG_DFL)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = dies, .sa_flags = SA_RESETHAND}, NULL);
    }
}

__attribute__((constructor)) static void begin(void)
{
    is_served = getenv("SHADERSIM_SERVER") != NULL;
}

/* Returns whether it has printed a failure in place of the program's own result. */
static bool overrules(const char *format, va_list arguments)
{
    char objection[OBJECTION_SIZE];
    if (strcmp(format, DEQP_BEGINS) == 0) {
        in_case = true;
        tell(BEGINS, va_arg(arguments, const char *), "", objection);
    } else if (in_case && strcmp(format, DEQP_ENDS) == 0) {
        in_case = false;
        const char *result = va_arg(arguments, const char *);
        if (tell(ENDS, result, va_arg(arguments, const char *), objection))
            return fprintf(stdout, DEQP_ENDS, "Fail", objection) > 0;
    } else if (watched_process == getpid() && strcmp(format, PIGLIT_ENDS) == 0) {
        if (tell(ENDS, va_arg(arguments, const char *), "", objection))
            return fprintf(stdout, "%s\n", objection) > 0 && fprintf(stdout, PIGLIT_ENDS, "fail") > 0;
    }
    return false;
}

int __vfprintf_chk(FILE *file, int level, const char *format, va_list arguments)
{
    if (!real_print)
        real_print = dlsym(RTLD_NEXT, "__vfprintf_chk");
    va_list copy;
    va_copy(copy, arguments);
    bool is_printed = is_served && file == stdout && overrules(format, copy);
    va_end(copy);
    return is_printed ? 0 : real_print(file, level, format, arguments);
}

int vfprintf(FILE *file, const char *format, va_list arguments)
{
    return __vfprintf_chk(file, 0, format, arguments);
}

int __printf_chk(int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vfprintf_chk(stdout, level, format, arguments);
    va_end(arguments);
    return length;
}

int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __vfprintf_chk(stdout, 0, format, arguments);
    va_end(arguments);
    return length;
}
