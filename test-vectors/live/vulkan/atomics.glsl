// Applies every operation to a place that only this invocation uses, and gives each old value.
#define EACH_ATOMIC(place, signed_place, Signed, a, b) \
    place = a; \
    put(atomicAdd(place, b)); \
    put(atomicXor(place, a >> 3)); \
    put(atomicMin(place, b)); \
    put(atomicOr(place, a << 9)); \
    put(atomicMax(place, ~b)); \
    put(atomicAnd(place, a | b)); \
    put(atomicExchange(place, a)); \
    put(atomicCompSwap(place, (b & 1) == 0 ? a : b, ~a)); \
    put(atomicAdd(place, 1)); \
    signed_place = Signed(a); \
    atomicMin(signed_place, Signed(b)); \
    put(uint(atomicMax(signed_place, Signed(a * b)))); \
    put(uint(atomicAdd(signed_place, 0)))
