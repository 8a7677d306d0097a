/* What the files of the bridge share. */
#ifndef SHADERSIM_BRIDGE_H
#define SHADERSIM_BRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INTERNAL __attribute__((visibility("hidden")))

/* Starts each message. The ioctl's argument and the arrays that it points at follow. A reply has
 * an error number, and then the argument again. */
enum { ARRAYS = 3 };
struct header {
    uint32_t number, device, wants_reply, sizes[1 + ARRAYS];
};

/* bridge.c: the socket to shadersim, which is ours until it is released. */
INTERNAL int acquire_socket(void);
INTERNAL void release_socket(void);
/* bridge.c: tells shadersim that the program needs something that is not emulated. */
INTERNAL void report_lack(const char *what);

/* tests.c: tells shadersim on this socket how the process ends. */
INTERNAL void watch_process(int socket);

/* divide.c */
INTERNAL void catch_division_by_zero(void);

#endif
