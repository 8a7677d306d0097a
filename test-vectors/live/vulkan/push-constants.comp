#version 460
// Push constants and inline uniforms, at fixed places, at an index for all lanes, and at each lane's own.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 2, binding = 4) uniform Inline { uvec4 rows[16]; } block;

void main() {
    put(pushed.words[0] + own(0));
    put(pushed.words[27] ^ own(1));
    put(pushed.words[5] * pushed.words[6] + pushed.words[13]);
    put(pushed.words[pushed.words[1] % 28]);
    put(pushed.words[own(2) % 28]);
    for (uint i = 0; i < 16; i++)
        put(block.rows[i].x * own(3) + block.rows[i].y ^ block.rows[i].z + (block.rows[i].w & own(4)));
    put(block.rows[pushed.words[2] % 16].y + block.rows[own(5) % 16].z);
}
