#version 460
// 64-bit atomics on buffers, addresses and images.
// gpus: a750 a830
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "atomics.glsl"
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_image_int64 : require

layout(set = 0, binding = 0) coherent buffer WideResults { uint64_t wide_results[]; };
layout(set = 0, binding = 0) coherent buffer SignedResults { int64_t signed_results[]; };
layout(set = 2, binding = 5, r64ui) coherent uniform u64image2D image;
layout(buffer_reference, buffer_reference_align = 8) coherent buffer Values { uint64_t at[]; };
layout(buffer_reference, buffer_reference_align = 8) coherent buffer SignedValues { int64_t at[]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint64_t a = pack64(uvec2(own(0), own(1))), b = pack64(uvec2(own(2), own(3)));
    uint spare = 50 * INVOCATIONS + id;
    EACH_ATOMIC(wide_results[spare], signed_results[spare + INVOCATIONS], int64_t, a, b);
    spare += 2 * INVOCATIONS;
    EACH_ATOMIC(Values(pushed.results).at[spare], SignedValues(pushed.results).at[spare + INVOCATIONS], int64_t, b, a);

    ivec2 texel = ivec2(id % 8, id / 16);
    imageAtomicAdd(image, texel, a);
    memoryBarrier();
    barrier();
    put(imageAtomicMax(image, texel, uint64_t(0)));
}
