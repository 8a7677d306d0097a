#version 460
// 8-bit integers, in registers and in memory.
// gpus: a750 a830
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 0, binding = 0) buffer ByteResults { uint8_t byte_results[]; };
layout(set = 0, binding = 1) readonly buffer ByteSlice { int8_t at[]; } byte_slices[4];
layout(set = 0, binding = 1) buffer VectorSlice { u8vec4 at[]; } vector_slices[4];
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };
shared uint8_t local_bytes[INVOCATIONS];

void main() {
    uint id = gl_LocalInvocationIndex;
    int8_t a = byte_slices[0].at[id + 5], b = byte_slices[1].at[own(0) % 1024];
    u8vec4 vector = vector_slices[2].at[id];
    put(uint(a));
    put(uint(uint8_t(b)));
    put(pack32(vector.wzxy));
    put(uint(a * b + int8_t(vector.x)));
    put(uint(max(a, b) >> (vector.y & uint8_t(7))));
    put(floatBitsToUint(float(a) + float(vector.z)));
    put(uint(Bytes(pushed.inputs).at[own(1) % 16384]));

    local_bytes[id] = vector.w;
    barrier();
    put(uint(local_bytes[own(2) % INVOCATIONS]));
    byte_results[4 * (INVOCATIONS * 32 + id) + own(3) % 4] = uint8_t(a - b);
    Bytes(pushed.results).at[4 * (INVOCATIONS * 33 + id) + own(4) % 4] = uint8_t(own(5));
}
