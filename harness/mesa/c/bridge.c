/* The bridge: preloaded in front of Mesa's no-op drm-shim, it shows the
 * driver's ioctls to shadersim and gives the shim shadersim's memory file.
 * It only copies bytes. src/kernel.rs gives them their meaning.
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
#include <unistd.h>

#include "bridge.h"
#include "server.h"

enum {
    DRM_TYPE = 'd',
    GEM_CLOSE = 0x09,
    GET_PARAM = 0x40,
    LIMA_SUBMIT = 0x43,
    MSM_SUBMIT = 0x46,
    SYNCOBJ_HANDLE_TO_FD = 0xc1,
};

/* The leading members of the kernel's structures. */
struct msm_submit {
    uint32_t flags, fence, buffer_count, command_count;
    uint64_t buffers, commands;
    int32_t fence_fd;
};
struct lima_submit {
    uint32_t context, pipe, buffer_count, frame_size;
    uint64_t buffers, frame;
};
struct syncobj_handle {
    uint32_t handle, flags;
    int32_t fd;
};
enum { MSM_BUFFER_SIZE = 16, MSM_COMMAND_SIZE = 32, MSM_FENCE_FD_OUT = 0x20000000 };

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
    (void)argc;
    command = argv;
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

static void forward(int device, unsigned long request, void *argument)
{
    struct header header = {_IOC_NR(request), (uint32_t)device, _IOC_NR(request) == GET_PARAM, {_IOC_SIZE(request)}};
    uint64_t arrays[2] = {0, 0};

    if (header.number == GEM_CLOSE) {
        /* shadersim empties the buffer, which must be done before its address is used again. */
        header.wants_reply = server[0] != 0;
    } else if (is_lima && header.number == LIMA_SUBMIT) {
        const struct lima_submit *submit = argument;
        header.wants_reply = true;
        header.sizes[1] = submit->frame_size;
        arrays[0] = submit->frame;
    } else if (!is_lima && header.number == MSM_SUBMIT) {
        struct msm_submit *submit = argument;
        header.wants_reply = true;
        header.sizes[1] = submit->buffer_count * MSM_BUFFER_SIZE;
        header.sizes[2] = submit->command_count * MSM_COMMAND_SIZE;
        arrays[0] = submit->buffers;
        arrays[1] = submit->commands;
        if (submit->flags & MSM_FENCE_FD_OUT)
            submit->fence_fd = signalled_fence();
    }

    struct iovec parts[] = {
        {&header, sizeof header},
        {argument, header.sizes[0]},
        {(void *)(uintptr_t)arrays[0], header.sizes[1]},
        {(void *)(uintptr_t)arrays[1], header.sizes[2]},
    };
    stream_write(socket_fd, parts, 4);
    if (header.wants_reply)
        stream_read(socket_fd, argument, header.sizes[0]);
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
    if (number == SYNCOBJ_HANDLE_TO_FD) {
        ((struct syncobj_handle *)argument)->fd = signalled_fence();
        return 0;
    }

    /* Handles are reused, so shadersim must see the calls of all threads in
     * the order in which the shim did. */
    acquire_socket();
    int result = shim_ioctl(fd, request, argument);
    int error = errno;
    bool is_wanted = number == GEM_CLOSE || (number >= GET_PARAM && number <= LIMA_SUBMIT) ||
                     (!is_lima && number == MSM_SUBMIT);
    if (result == 0 && is_wanted)
        forward(fd, request, argument);
    release_socket();
    errno = error;
    return result;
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
