/* Mesa's driver divides by the size of a patch, which is zero if a vertex or
 * control shader has no outputs. On the arm64 of a real board the quotient is
 * then 0, and nothing traps. This gives Mesa's code the same on amd64. */
#define _GNU_SOURCE
#include "bridge.h"

#ifdef __x86_64__

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

static struct sigaction earlier;

/* The length of a 32-bit or 64-bit `div`, and 0 for any other instruction. */
static int length_of_div(const uint8_t *code)
{
    int prefix = (code[0] & 0xf0) == 0x40;
    const uint8_t *rest = code + prefix;
    if (rest[0] != 0xf7 || (rest[1] >> 3 & 7) != 6)
        return 0;
    int mode = rest[1] >> 6;
    bool has_index = mode != 3 && (rest[1] & 7) == 4;
    int base = rest[has_index ? 2 : 1] & 7;
    int offset = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    return prefix + 2 + has_index + offset;
}

static void divide(int number, siginfo_t *cause, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    Dl_info place;
    bool is_mesas = cause->si_code == FPE_INTDIV && dladdr(code, &place) && strstr(place.dli_fname, "libgallium");
    int length = is_mesas ? length_of_div(code) : 0;
    if (length == 0) {
        sigaction(number, &earlier, NULL);
        raise(number);
        return;
    }
    bool is_wide = (code[0] & 0xf8) == 0x48;
    registers[REG_RDX] = is_wide ? registers[REG_RAX] : (uint32_t)registers[REG_RAX];
    registers[REG_RAX] = 0;
    registers[REG_RIP] += length;
}

/* Mesa blocks signals in its threads, and a blocked trap would end the process. */
int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *before)
{
    static __typeof__(pthread_sigmask) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, "pthread_sigmask");
    if (!wanted || how == SIG_UNBLOCK)
        return real(how, wanted, before);
    sigset_t blocked = *wanted;
    sigdelset(&blocked, SIGFPE);
    return real(how, &blocked, before);
}

void catch_division_by_zero(void)
{
    struct sigaction now;
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = divide, .sa_flags = SA_SIGINFO}, &now);
    if (now.sa_sigaction != divide)
        earlier = now;
}

#else

void catch_division_by_zero(void)
{
}

#endif
