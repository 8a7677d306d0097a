/* The client: calls the EGL, GL or Vulkan functions that shadersim names, and
 * sends back what they return. src/client.rs is the other end.
 *
 * Its arguments are the number of an inherited socket, and `gl` or `vulkan`. */
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stream.h"

enum { MAX_WORDS = 12, MAX_FLOATS = 4, MAX_NAME = 64, MAX_FRAMES = 16 };

enum reply { NO_REPLY, REPLY_WORD, REPLY_STRING };
/* Structures point into themselves: see link_structures. Those that are
 * exchanged are an output too. */
enum kind { WORD, INPUT, INDIRECT_INPUT, OUTPUT, STRUCTURES, EXCHANGED_STRUCTURES };

/* Followed by `size` bytes: the inputs, one after another. */
struct call {
    char name[MAX_NAME];
    uint64_t instance; /* the VkInstance that has the function */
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
        fprintf(stderr, "shadersim's client cannot get %s\n", what);
        exit(STREAM_LOST);
    }
    return pointer;
}

static int socket_fd;
static FILE *replies;

/* Takes the next bytes of the calls. Replies wait until no call does. */
static void receive(void *data, size_t size)
{
    static char buffer[1 << 16];
    static size_t start, end;
    while (size > 0) {
        if (start == end) {
            if (fflush(replies) != 0)
                _exit(STREAM_LOST);
            stream_wait(socket_fd);
            ssize_t count = read(socket_fd, buffer, sizeof buffer);
            if (count <= 0)
                _exit(STREAM_LOST);
            start = 0;
            end = (size_t)count;
        }
        size_t part = size < end - start ? size : end - start;
        memcpy(data, buffer + start, part);
        data = (char *)data + part;
        start += part;
        size -= part;
    }
}

/* The input is a count, so many places, and then the structures. The word at
 * each place is another place, and becomes a pointer to that. */
static struct iovec link_structures(char *input, uint64_t size)
{
    uint64_t *words = (uint64_t *)input, count = words[0];
    char *structures = (char *)&words[1 + count];
    for (uint64_t i = 1; i <= count; i++)
        *(uint64_t *)(structures + words[i]) += (uintptr_t)structures;
    return (struct iovec){structures, size - (uint64_t)(structures - input)};
}

/* A PFN_vkDebugReportCallbackEXT. Vulkan has no other way to say why it refuses
 * a shader. */
static uint32_t print_report(w flags, w type, w object, w location, w code, w layer, const char *message)
{
    (void)flags, (void)type, (void)object, (void)location, (void)code, (void)layer;
    fprintf(stderr, "%s\n", message);
    return 0;
}

static w address_of_print_report(void)
{
    return (uintptr_t)print_report;
}

static w last_result;

/* The way to read a buffer that the call before has mapped, unless that failed. */
static w copy_from_last_result(void *output, w size)
{
    if (last_result)
        memcpy(output, (void *)(uintptr_t)last_result, size);
    return last_result;
}

static void serve(const struct call *call, function target)
{
    char *inputs = must(malloc(call->size + 1), "memory"), *next = inputs;
    receive(inputs, call->size);

    w words[MAX_WORDS] = {0}, result = 0;
    char *pointers[MAX_WORDS];
    struct iovec reply[MAX_WORDS + 2] = {{&result, sizeof result}};
    void *outputs[MAX_WORDS];
    int parts = 1, output_count = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        uint64_t kind = call->arguments[i].kind, value = call->arguments[i].value;
        if (kind == WORD) {
            words[i] = value;
        } else if (kind == OUTPUT) {
            void *output = outputs[output_count++] = must(calloc(value + 1, 1), "memory");
            reply[parts++] = (struct iovec){output, value};
            words[i] = (uintptr_t)output;
        } else if (kind == STRUCTURES || kind == EXCHANGED_STRUCTURES) {
            struct iovec structures = link_structures(next, value);
            if (kind == EXCHANGED_STRUCTURES)
                reply[parts++] = structures;
            words[i] = (uintptr_t)structures.iov_base;
            next += value;
        } else {
            pointers[i] = next;
            words[i] = kind == INPUT ? (uintptr_t)next : (uintptr_t)&pointers[i];
            next += value;
        }
    }

    result = target(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8],
                    words[9], words[10], words[11], call->floats[0], call->floats[1], call->floats[2],
                    call->floats[3]);
    last_result = result;

    if (call->reply == REPLY_STRING) {
        char *text = (char *)(uintptr_t)result;
        for (result = 0; text && text[result]; result++) {
        }
        reply[parts++] = (struct iovec){text, result};
    }
    if (call->reply != NO_REPLY) {
        /* What the driver printed must arrive before the reply. */
        fflush(stdout);
        for (int i = 0; i < parts; i++)
            fwrite(reply[i].iov_base, 1, reply[i].iov_len, replies);
    }
    for (int i = 0; i < output_count; i++)
        free(outputs[i]);
    free(inputs);
}

/* src/prose.rs reads this. The signal comes again, and then ends the process. */
static void print_stack(int number)
{
    static const char heading[] = "\nshadersim's client was at:\n";
    void *frames[MAX_FRAMES];
    if (write(STDERR_FILENO, heading, sizeof heading - 1) > 0)
        backtrace_symbols_fd(frames, backtrace(frames, MAX_FRAMES), STDERR_FILENO);
    raise(number);
}

static void catch_crashes(void)
{
    /* The first call loads a library, which a damaged heap would not allow. */
    void *frame;
    backtrace(&frame, 1);
    static char spare_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_handler = print_stack, .sa_flags = (int)SA_RESETHAND | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return STREAM_LOST;
    socket_fd = atoi(argv[1]);
    replies = must(fdopen(socket_fd, "w"), "its socket");
    static char reply_buffer[1 << 16];
    setvbuf(replies, reply_buffer, _IOFBF, sizeof reply_buffer);
    int is_vulkan = strcmp(argv[2], "vulkan") == 0;
    catch_crashes();
    void *library = dlopen(is_vulkan ? "libvulkan.so.1" : "libEGL.so.1", RTLD_NOW);
    must(library, dlerror());
    void *find = must(dlsym(library, is_vulkan ? "vkGetInstanceProcAddr" : "eglGetProcAddress"), argv[2]);
    for (;;) {
        struct call call;
        receive(&call, sizeof call);
        void *target;
        if (strcmp(call.name, "memcpy") == 0) /* the way to reach memory that Vulkan has mapped */
            target = (void *)memcpy;
        else if (strcmp(call.name, "copy_from_last_result") == 0)
            target = (void *)copy_from_last_result;
        else if (strcmp(call.name, "address_of_print_report") == 0)
            target = (void *)address_of_print_report;
        else if (is_vulkan)
            target = ((void *(*)(w, const char *))find)(call.instance, call.name);
        else
            target = ((void *(*)(const char *))find)(call.name);
        serve(&call, (function)must(target, call.name));
    }
}
