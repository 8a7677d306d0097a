#version 460
// 16-bit integers and floats, in registers and in memory.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 0, binding = 0) buffer HalfResults { uint16_t half_results[]; };
layout(set = 0, binding = 1) readonly buffer HalfSlice { int16_t at[]; } half_slices[4];
layout(set = 0, binding = 1) readonly buffer VectorSlice { u16vec4 at[]; } vector_slices[4];
shared uint16_t local_halves[INVOCATIONS];

void main() {
    uint id = gl_LocalInvocationIndex;
    int16_t a = half_slices[0].at[id], b = half_slices[1].at[own(0) % 512], c = half_slices[2].at[id + 3];
    u16vec4 vector = vector_slices[3].at[id];
    put(pack32(vector.wx));
    put(pack32(vector.yz));
    put(uint(a + b + c));
    put(uint(a * b - c));
    put(uint(min(a, b) >> (c & 15s)));
    put(uint(max(uint16_t(a), vector.y) << (vector.z & 15us)));

    float16_t x = float16_t(a >> 10), y = float16_t(b >> 10), positive = float16_t(vector.x % 900us + 2us);
    put(packFloat2x16(f16vec2(x * y + 0.5hf, floor(x * 0.25hf) + 64.0hf)));
    // The drivers approximate this function each in its own way.
    put(abs(float(inversesqrt(positive)) * sqrt(float(positive)) - 1.0) < 0.01 ? own(0) : 0);

    local_halves[id] = vector.w;
    barrier();
    put(uint(local_halves[own(1) % INVOCATIONS]));
    half_results[2 * (INVOCATIONS * 32 + id) + (own(2) & 1)] = uint16_t(a ^ b);
}
