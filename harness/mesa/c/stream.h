/* Whole reads and writes on the socket to shadersim. Without shadersim there
 * is nothing left to do, so a failure ends the process. */
#ifndef SHADERSIM_STREAM_H
#define SHADERSIM_STREAM_H

#include <errno.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STREAM_LOST = 125 };

/* A process that waits in `read` is also woken, in vain, when the other end
 * takes what it has written. */
static inline void stream_wait(int fd)
{
    while (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) < 0 && errno == EINTR) {
    }
}

static inline void stream_read(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(fd, (char *)data + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            _exit(STREAM_LOST);
    }
}

static inline void stream_write(int fd, struct iovec *parts, int part_count)
{
    while (part_count > 0) {
        ssize_t count = writev(fd, parts, part_count);
        if (count < 0 && errno != EINTR)
            _exit(STREAM_LOST);
        size_t done = count < 0 ? 0 : (size_t)count;
        for (; part_count > 0 && done >= parts->iov_len; parts++, part_count--)
            done -= parts->iov_len;
        if (part_count > 0) {
            parts->iov_base = (char *)parts->iov_base + done;
            parts->iov_len -= done;
        }
    }
}

#endif
