#version 460
// Loads and stores through buffer addresses.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer Rows { uvec4 at[]; };
layout(buffer_reference, buffer_reference_align = 2) buffer Halves { uint16_t at[]; };
layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Table { uvec4 at[8]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    Words words = Words(pushed.inputs);
    put(words.at[id]);
    put(words.at[own(0) % 4096]);
    put(words.at[1000] + Words(pushed.inputs + 4 * id).at[7]);
    put(Words(pushed.inputs + 4096 + 4 * id - 64).at[0]);
    uvec4 row = Rows(pushed.inputs).at[own(1) % 1024];
    put(row.x ^ row.y + row.z ^ row.w);
    put(uint(Halves(pushed.inputs).at[own(2) % 8192]));
    Table table = Table(pushed.inputs + 256);
    for (uint i = 0; i < 8; i++)
        put(table.at[i].x * id + table.at[i].y ^ table.at[i].z + table.at[i].w * id);

    uint64_t rest = pushed.results + 4 * INVOCATIONS * 32;
    Words(rest).at[id] = own(3);
    Words(rest + 4 * id).at[INVOCATIONS] = own(4);
    Rows(rest + 1024).at[id] = row.wzyx;
    Halves(rest + 4096).at[2 * id + (own(5) & 1)] = uint16_t(own(6));
}
