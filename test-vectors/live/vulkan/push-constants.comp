#version 460
// Push constants at fixed places, at an index for all lanes, and at each lane's own.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    put(pushed.words[0] + own(0));
    put(pushed.words[27] ^ own(1));
    put(pushed.words[5] * pushed.words[6] + pushed.words[13]);
    put(pushed.words[pushed.words[1] % 28]);
    put(pushed.words[own(2) % 28]);
}
