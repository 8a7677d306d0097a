#version 460
// Integer idioms that Mesa makes single instructions of.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    uint a = own(0), b = own(1), c = own(2);
    put(a + b + c);
    put(uint(bitCount(a)));
    put((a >> 12) * (b & 0xfff));
    put((a & 0xffffff) * (b & 0xffffff) + c);
    put(a + min(b, ~a));
    put(max(a, b) - b);
    put(pack64(uvec2(a, b)) * pack64(uvec2(c, a)));
    put(uint64_t(int64_t(pack64(uvec2(a, b))) >> (c & 63)));
    if (a < b && b < c)
        for (uint i = 0; i < a % 5; i++)
            results[100 * INVOCATIONS + gl_LocalInvocationIndex] += slices[3].words[c >> i & 255];
}
