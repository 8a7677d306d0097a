/* The bridge: preloaded in front of Mesa's no-op drm-shim, it shows the
 * driver's ioctls to shadersim and gives the shim shadersim's memory file.
 * It only copies bytes. src/kernel/ gives them their meaning.
 *
 * SHADERSIM_BRIDGE holds "KERNEL SOCKET MEMORY": "msm" or "lima", and two
 * inherited descriptors. Without those two, the process asks SHADERSIM_SERVER
 * for a GPU of its own when it first needs one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "bridge.h"
#include "server.h"

enum {
    DRM_TYPE = 'd',
    GEM_CLOSE = 0x09,
    PRIME_HANDLE_TO_FD = 0x2d,
    PRIME_FD_TO_HANDLE = 0x2e,
    GET_PARAM = 0x40,
    MSM_SET_PARAM = 0x41,
    LIMA_SUBMIT = 0x43,
    MSM_SUBMIT = 0x46,
    SYNCOBJ_CREATE = 0xbf,
    SYNCOBJ_HANDLE_TO_FD = 0xc1,
    SYNCOBJ_WAIT = 0xc3,
    SYNCOBJ_RESET = 0xc4,
    SYNCOBJ_SIGNAL = 0xc5,
    SYNCOBJ_TIMELINE_WAIT = 0xca,
    SYNCOBJ_QUERY = 0xcb,
    SYNCOBJ_TRANSFER = 0xcc,
    SYNCOBJ_TIMELINE_SIGNAL = 0xcd,
    /* No ioctl: see report_lack. */
    LACKS = 0x110,
};
/* In place of an error number, this leaves the answer to the shim. */
enum { ASK_THE_SHIM = -1 };

/* Where an ioctl's argument has the address and the length of one of its arrays. */
static const struct array {
    uint8_t number, address_at, count_at, element_size;
} arrays[] = {
    {MSM_SUBMIT, 16, 8, 16},            /* buffers */
    {MSM_SUBMIT, 24, 12, 32},           /* commands */
    {MSM_SUBMIT, 48, 60, 16},           /* sync objects to signal */
    {LIMA_SUBMIT, 24, 12, 1},           /* frame */
    {SYNCOBJ_WAIT, 0, 16, 4},           /* handles */
    {SYNCOBJ_RESET, 0, 8, 4},           /* handles */
    {SYNCOBJ_SIGNAL, 0, 8, 4},          /* handles */
    {SYNCOBJ_TIMELINE_WAIT, 0, 24, 4},  /* handles */
    {SYNCOBJ_TIMELINE_WAIT, 8, 24, 8},  /* points */
    {SYNCOBJ_QUERY, 0, 16, 4},          /* handles */
    {SYNCOBJ_QUERY, 8, 16, 8},          /* points, which the reply brings back */
    {SYNCOBJ_TIMELINE_SIGNAL, 0, 16, 4}, /* handles */
    {SYNCOBJ_TIMELINE_SIGNAL, 8, 16, 8}, /* points */
};

/* The leading members of the kernel's structures. */
struct msm_submit {
    uint32_t flags, fence, buffer_count, command_count;
    uint64_t buffers, commands;
    int32_t fence_fd;
};

struct syncobj_handle {
    uint32_t handle, flags;
    int32_t fd;
};
enum { MSM_FENCE_FD_OUT = 0x20000000 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int (*shim_ioctl)(int, unsigned long, ...);
static int socket_fd = -1, memory_fd = -1;
static bool is_lima;
static char server[sizeof(struct sockaddr_un)];
static char **command;

/* The child of a fork must not speak on its parent's socket. */
static void detach(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    close(socket_fd);
    socket_fd = -1;
}

static void attach(void)
{
    char kernel[8];
    if (sscanf(getenv("SHADERSIM_BRIDGE") ?: "", "%7s %d %d", kernel, &socket_fd, &memory_fd) < 1) {
        fputs("shadersim's bridge was loaded without SHADERSIM_BRIDGE\n", stderr);
        _exit(STREAM_LOST);
    }
    is_lima = strcmp(kernel, "lima") == 0;
    shim_ioctl = (int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl");
    if (socket_fd < 0) {
        snprintf(server, sizeof server, "%s", getenv("SHADERSIM_SERVER") ?: "");
        pthread_atfork(NULL, NULL, detach);
        return;
    }
    /* The shim has its own fcntl, which may be what has brought us here. */
    syscall(SYS_fcntl, socket_fd, F_SETFD, FD_CLOEXEC);
    syscall(SYS_fcntl, memory_fd, F_SETFD, FD_CLOEXEC);
    catch_division_by_zero();
}

__attribute__((constructor)) static void begin(int argc, char *argv[])
{
    /* Programs rearrange this array as they read their options. */
    command = calloc((size_t)argc + 1, sizeof *argv);
    if (command)
        memcpy(command, argv, (size_t)argc * sizeof *argv);
    pthread_once(&once, attach);
}

/* Puts the memory file that shadersim sends in place of the one that the shim has. */
static void receive_memory(void)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){&(char){0}, 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    if (TEMP_FAILURE_RETRY(recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC)) != 1 || !CMSG_FIRSTHDR(&message))
        _exit(STREAM_LOST);
    int received;
    memcpy(&received, CMSG_DATA(&control.header), sizeof received);
    if (memory_fd < 0) {
        memory_fd = received;
        return;
    }
    dup3(received, memory_fd, O_CLOEXEC);
    close(received);
}

int acquire_socket(void)
{
    pthread_mutex_lock(&lock);
    if (socket_fd < 0) {
        socket_fd = call_server(server, WANTS_GPU);
        send_strings(socket_fd, command);
        receive_memory();
        watch_process(socket_fd);
        catch_division_by_zero();
    }
    return socket_fd;
}

void release_socket(void)
{
    pthread_mutex_unlock(&lock);
}

int memfd_create(const char *name, unsigned int flags)
{
    /* The shim starts afresh if libc is called after its exit handler. That
     * second instance must not hand out the first one's addresses. */
    static bool given;
    pthread_once(&once, attach);
    if (given || strcmp(name, "shim mem") != 0)
        return (int)syscall(SYS_memfd_create, name, flags);
    given = true;
    if (memory_fd < 0)
        memory_fd = (int)syscall(SYS_memfd_create, name, flags);
    return memory_fd;
}

/* The shim's own fence descriptors never signal, so glFinish would hang. */
static int signalled_fence(void)
{
    return eventfd(1, EFD_CLOEXEC);
}

static bool is_submit(unsigned number)
{
    return number == (is_lima ? LIMA_SUBMIT : MSM_SUBMIT);
}

/* Returns the reply's error number, or 0 if none is wanted. The socket must be ours. */
static int forward(int device, unsigned long request, void *argument, bool wants_reply)
{
    struct header header = {_IOC_NR(request), (uint32_t)device, wants_reply, {_IOC_SIZE(request)}};
    struct iovec parts[2 + ARRAYS] = {{&header, sizeof header}, {argument, header.sizes[0]}};
    int count = 2;
    bool has_arrays = is_submit(header.number) || header.number >= SYNCOBJ_CREATE;
    for (size_t i = 0; has_arrays && i < sizeof arrays / sizeof *arrays; i++) {
        const struct array *array = &arrays[i];
        if (array->number != header.number || array->count_at >= header.sizes[0])
            continue;
        uint32_t length;
        memcpy(&length, (char *)argument + array->count_at, sizeof length);
        memcpy(&parts[count].iov_base, (char *)argument + array->address_at, sizeof(void *));
        parts[count].iov_len = header.sizes[count - 1] = length * array->element_size;
        count++;
    }
    struct iovec points = parts[3];
    stream_write(socket_fd, parts, count);
    int32_t error = 0;
    if (wants_reply) {
        stream_wait(socket_fd);
        stream_read(socket_fd, &error, sizeof error);
        stream_read(socket_fd, argument, header.sizes[0]);
        if (header.number == SYNCOBJ_QUERY)
            stream_read(socket_fd, points.iov_base, points.iov_len);
    }
    return error;
}

void report_lack(const char *what)
{
    struct header header = {LACKS, 0, false, {0, (uint32_t)strlen(what)}};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)what, header.sizes[1]}};
    stream_write(acquire_socket(), parts, 2);
    release_socket();
}

/* Sleeps a little, unless the time of this wait for sync objects is up. */
static bool waits_on(unsigned number, const char *argument)
{
    int64_t deadline;
    memcpy(&deadline, argument + (number == SYNCOBJ_WAIT ? 8 : 16), sizeof deadline);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if ((int64_t)now.tv_sec * 1000000000 + now.tv_nsec >= deadline)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return true;
}

/* An ioctl that shadersim answers in the shim's place. */
static int ask(int device, unsigned long request, void *argument)
{
    int error;
    do {
        acquire_socket();
        error = forward(device, request, argument, true);
        release_socket();
    } while (error == ETIME && waits_on(_IOC_NR(request), argument));
    return error;
}

/* Each new context asks for the same parameters. One that shadersim has left to the shim stays
 * the shim's. */
static int ask_for_parameter(int device, unsigned long request, void *argument)
{
    static _Atomic uint64_t left_to_shim;
    uint32_t parameter = ((uint32_t *)argument)[is_lima ? 0 : 1];
    uint64_t bit = parameter < 64 ? UINT64_C(1) << parameter : 0;
    if (left_to_shim & bit)
        return ASK_THE_SHIM;
    int error = ask(device, request, argument);
    if (error == ASK_THE_SHIM)
        left_to_shim |= bit;
    return error;
}

/* An ioctl that the shim answers, and of which shadersim may have to hear. */
static int ask_the_shim(int device, unsigned long request, void *argument)
{
    unsigned number = _IOC_NR(request);
    /* Handles are reused, so shadersim must see the calls of all threads in
     * the order in which the shim did. */
    acquire_socket();
    int result = shim_ioctl(device, request, argument);
    int error = errno;
    bool is_wanted = number == GEM_CLOSE || (number > GET_PARAM && number <= LIMA_SUBMIT) || is_submit(number);
    /* shadersim empties a closed buffer, which must be done before its address is used again. */
    bool wants_reply = is_submit(number) || (number == GEM_CLOSE && server[0] != 0);
    if (result == 0 && is_wanted)
        forward(device, request, argument, wants_reply);
    release_socket();
    struct msm_submit *submit = argument;
    if (result == 0 && !is_lima && number == MSM_SUBMIT && submit->flags & MSM_FENCE_FD_OUT)
        submit->fence_fd = signalled_fence();
    errno = error;
    return result;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    pthread_once(&once, attach);
    if (_IOC_TYPE(request) != DRM_TYPE)
        return shim_ioctl(fd, request, argument);

    unsigned number = _IOC_NR(request);
    if (number == PRIME_HANDLE_TO_FD || number == PRIME_FD_TO_HANDLE) {
        report_lack("memory that is shared as a file descriptor");
        errno = EINVAL;
        return -1;
    }
    bool is_sync = (number >= SYNCOBJ_CREATE && number <= SYNCOBJ_SIGNAL) ||
                   (number >= SYNCOBJ_TIMELINE_WAIT && number <= SYNCOBJ_TIMELINE_SIGNAL);
    int error = ASK_THE_SHIM;
    if (number == GET_PARAM)
        error = ask_for_parameter(fd, request, argument);
    else if (!is_lima && (is_sync || number == MSM_SET_PARAM))
        error = ask(fd, request, argument);
    if (number == SYNCOBJ_HANDLE_TO_FD && error <= 0) {
        ((struct syncobj_handle *)argument)->fd = signalled_fence();
        return 0;
    }
    if (error == ASK_THE_SHIM)
        return ask_the_shim(fd, request, argument);
    if (error != 0)
        errno = error;
    return error == 0 ? 0 : -1;
}

/* piglit looks GL's functions up in libGL and libGLES. If those are glvnd's
 * and Mesa was built without glvnd, it gets ones that do nothing. So the two
 * lookups that it uses go to EGL, which has them all. */
void *glXGetProcAddressARB(const char *name)
{
    void *(*from_egl)(const char *) = dlsym(RTLD_DEFAULT, "waffle_get_proc_address");
    if (!from_egl)
        from_egl = dlsym(RTLD_DEFAULT, "eglGetProcAddress");
    return from_egl ? from_egl(name) : NULL;
}

void *waffle_dl_sym(int32_t library, const char *name)
{
    (void)library;
    return glXGetProcAddressARB(name);
}
