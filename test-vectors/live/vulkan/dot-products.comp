#version 460
// Dot products of packed bytes.
// gpus: a650 a660 a750 a830
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#define DOT(number) \
    spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = number)
DOT(4450) int signed_dot(uint a, uint b, spirv_literal int format);
DOT(4451) uint unsigned_dot(uint a, uint b, spirv_literal int format);
DOT(4452) int mixed_dot(uint a, uint b, spirv_literal int format);
DOT(4453) int signed_saturated(uint a, uint b, int sum, spirv_literal int format);
DOT(4454) uint unsigned_saturated(uint a, uint b, uint sum, spirv_literal int format);
DOT(4455) int mixed_saturated(uint a, uint b, int sum, spirv_literal int format);

void main() {
    uint a = own(0), b = own(1), c = own(2);
    // Near enough to a limit that about half of the sums saturate.
    int extreme = (c & 1) == 0 ? 0x7fffffff - int(c >> 20) : -0x7fffffff + int(c >> 20);
    put(uint(signed_dot(a, b, 0)));
    put(unsigned_dot(a, b, 0) + c);
    put(uint(mixed_dot(a, b, 0)));
    put(uint(signed_saturated(a, b, extreme, 0)));
    put(unsigned_saturated(a, b, ~(c >> 15), 0));
    put(uint(mixed_saturated(a, b, extreme, 0)));
}
