/* A program that reports as dEQP does, and opens libEGL by the same name. Each
 * argument is a case: the file of a compute shader to run, or "abort". */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NONE = 0x3038, MAJOR_VERSION = 0x3098, COMPUTE_SHADER = 0x91b9, STORAGE_BUFFER = 0x90d2, STATIC_DRAW = 0x88e4 };

typedef long (*function)(long, long, long, long);
static function (*find)(const char *);

static long call(const char *name, long first, long second, long third, long fourth)
{
    return find(name)(first, second, third, fourth);
}

static void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stdout, format, arguments);
    va_end(arguments);
    fflush(stdout);
}

static void run(const char *path)
{
    char source[4096] = "";
    char *sources[] = {source};
    FILE *file = fopen(path, "r");
    if (!file || !fread(source, 1, sizeof source - 1, file))
        exit(2);
    fclose(file);
    call("glUseProgram", (unsigned)call("glCreateShaderProgramv", COMPUTE_SHADER, 1, (long)sources, 0), 0, 0, 0);
    call("glDispatchCompute", 1, 1, 1, 0);
    call("glFinish", 0, 0, 0, 0);
}

int main(int argc, char *argv[])
{
    find = dlsym(dlopen("libEGL.so", RTLD_NOW), "eglGetProcAddress");
    long display = call("eglGetDisplay", 0, 0, 0, 0);
    call("eglInitialize", display, 0, 0, 0);
    long context = call("eglCreateContext", display, 0, 0, (long)(int[]){MAJOR_VERSION, 3, NONE});
    call("eglMakeCurrent", display, 0, 0, context);
    static const char zeros[1024];
    for (long binding = 0; binding < 2; binding++) {
        call("glBindBufferBase", STORAGE_BUFFER, binding, binding + 1, 0);
        call("glBufferData", STORAGE_BUFFER, sizeof zeros, (long)zeros, STATIC_DRAW);
    }

    for (int i = 1; i < argc; i++) {
        print("\nTest case '%s'..\n", argv[i]);
        if (strcmp(argv[i], "abort") == 0)
            abort();
        run(argv[i]);
        print("  %s (%s)\n", "Pass", "as far as the case can tell");
    }
    return 0;
}
