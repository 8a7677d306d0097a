#version 460
// 32-bit atomics on local memory, buffers, addresses and images.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "atomics.glsl"

layout(set = 0, binding = 0) coherent buffer SignedResults { int signed_results[]; };
layout(set = 1, binding = 2, r32ui) coherent uniform uimage2D images[2];
layout(buffer_reference, buffer_reference_align = 4) coherent buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) coherent buffer SignedWords { int at[]; };
shared uint local_words[INVOCATIONS];
shared int signed_local_words[INVOCATIONS];

void main() {
    uint id = gl_LocalInvocationIndex;
    uint a = own(0), b = own(1);
    uint spare = 100 * INVOCATIONS + id;
    EACH_ATOMIC(local_words[id], signed_local_words[id], int, a, b);
    EACH_ATOMIC(results[spare], signed_results[spare + INVOCATIONS], int, b, a);
    spare += 2 * INVOCATIONS;
    EACH_ATOMIC(Words(pushed.results).at[spare], SignedWords(pushed.results).at[spare + INVOCATIONS], int, a, own(2));

    // All invocations meet in these, in an order that does not matter.
    atomicAdd(results[110 * INVOCATIONS], a);
    atomicMax(Words(pushed.results).at[110 * INVOCATIONS + 1 + b % 8], a);
    ivec2 texel = ivec2(id % 8, id / 16);
    imageAtomicXor(images[1], texel, a);
    imageAtomicAnd(images[0], texel, a | b);
    memoryBarrier();
    barrier();
    put(imageLoad(images[0], texel).x ^ imageLoad(images[1], texel.yx).x);
}
