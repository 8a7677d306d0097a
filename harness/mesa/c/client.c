/* The GL client: calls the EGL and GL functions that shadersim names, and
 * sends back what they return. src/client.rs is the other end.
 *
 * Its one argument is the number of an inherited socket. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stream.h"

enum { MAX_WORDS = 12, MAX_FLOATS = 4, MAX_NAME = 64 };

enum reply { NO_REPLY, REPLY_WORD, REPLY_STRING };
enum kind { WORD, INPUT, INDIRECT_INPUT, OUTPUT };

/* Followed by `size` bytes: the inputs, one after another. */
struct call {
    char name[MAX_NAME];
    uint64_t size;
    uint32_t reply, count;
    float floats[MAX_FLOATS];
    struct {
        uint64_t kind;
        uint64_t value; /* a word, or the size of an input or output */
    } arguments[MAX_WORDS];
};

/* On x86-64 and AArch64, integers and floats travel in separate registers,
 * each stack slot is 8 bytes and the caller cleans up. So this one type can
 * call any function that takes no doubles. */
typedef uint64_t w;
typedef w (*function)(w, w, w, w, w, w, w, w, w, w, w, w, float, float, float, float);

static void *must(void *pointer, const char *what)
{
    if (!pointer) {
        fprintf(stderr, "shadersim's GL client cannot get %s\n", what);
        exit(STREAM_LOST);
    }
    return pointer;
}

static void serve(int socket, const struct call *call, function target)
{
    char *inputs = must(malloc(call->size + 1), "memory"), *next = inputs;
    stream_read(socket, inputs, call->size);

    w words[MAX_WORDS] = {0}, result = 0;
    char *pointers[MAX_WORDS];
    struct iovec reply[MAX_WORDS + 2] = {{&result, sizeof result}};
    int parts = 1;
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t kind = call->arguments[i].kind, value = call->arguments[i].value;
        if (kind == WORD) {
            words[i] = value;
        } else if (kind == OUTPUT) {
            reply[parts] = (struct iovec){must(calloc(value + 1, 1), "memory"), value};
            words[i] = (uintptr_t)reply[parts++].iov_base;
        } else {
            pointers[i] = next;
            words[i] = kind == INPUT ? (uintptr_t)next : (uintptr_t)&pointers[i];
            next += value;
        }
    }

    result = target(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8],
                    words[9], words[10], words[11], call->floats[0], call->floats[1], call->floats[2],
                    call->floats[3]);

    void *outputs[MAX_WORDS];
    int output_count = parts - 1;
    for (int i = 0; i < output_count; i++)
        outputs[i] = reply[i + 1].iov_base;
    if (call->reply == REPLY_STRING) {
        char *text = (char *)(uintptr_t)result;
        for (result = 0; text && text[result]; result++) {
        }
        reply[parts++] = (struct iovec){text, result};
    }
    if (call->reply != NO_REPLY) {
        /* What the driver printed must arrive before the reply. */
        fflush(stdout);
        stream_write(socket, reply, parts);
    }
    for (int i = 0; i < output_count; i++)
        free(outputs[i]);
    free(inputs);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return STREAM_LOST;
    int socket = atoi(argv[1]);
    void *egl = dlopen("libEGL.so.1", RTLD_NOW);
    must(egl, dlerror());
    void *(*find)(const char *) = (void *(*)(const char *))must(dlsym(egl, "eglGetProcAddress"), "EGL");
    for (;;) {
        struct call call;
        stream_read(socket, &call, sizeof call);
        /* memcpy is the way to read a buffer that GL has mapped. */
        void *target = strcmp(call.name, "memcpy") ? find(call.name) : (void *)memcpy;
        serve(socket, &call, (function)must(target, call.name));
    }
}
