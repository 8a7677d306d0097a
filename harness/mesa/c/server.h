/* Under `shadersim exec`, any process may call shadersim on the abstract socket
 * that SHADERSIM_SERVER names. Its first word says what it wants. */
#ifndef SHADERSIM_SERVER_H
#define SHADERSIM_SERVER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "stream.h"

enum wish { WANTS_LAUNCH, WANTS_GPU };

/* Returns -1 if nobody answers. */
static inline int call_server(const char *name, uint32_t wish)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int result;
    do
        result = connect(fd, (struct sockaddr *)&address, size);
    while (result != 0 && errno == EINTR);
    if (result != 0) {
        close(fd);
        return -1;
    }
    stream_write(fd, &(struct iovec){&wish, sizeof wish}, 1);
    return fd;
}

/* Sends a count, and then so many strings, each with its final zero. */
static inline void send_strings(int fd, char *const strings[])
{
    uint32_t count = 0;
    while (strings && strings[count])
        count++;
    stream_write(fd, &(struct iovec){&count, sizeof count}, 1);
    for (uint32_t i = 0; i < count; i++)
        stream_write(fd, &(struct iovec){strings[i], strlen(strings[i]) + 1}, 1);
}

#endif
