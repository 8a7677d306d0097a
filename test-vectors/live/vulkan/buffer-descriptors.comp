#version 460
// Buffers that are picked by a number, by an index for all lanes, and by each lane's own.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 2, binding = 2) uniform utextureBuffer texel_buffers[2];
layout(set = 2, binding = 3, r32ui) readonly uniform uimageBuffer image_buffers[2];
layout(set = 0, binding = 1) coherent buffer Writable { uint words[]; } writable[4];

void main() {
    uint id = gl_LocalInvocationIndex;
    uint common_index = pushed.words[2] % 4, own_index = own(0) % 4;
    put(blocks[1].rows[3].y * id + blocks[3].rows[63].w);
    put(blocks[2].rows[id % 64].z);
    put(blocks[common_index].rows[own(1) % 64].x + blocks[common_index].rows[5].w);
    put(blocks[nonuniformEXT(own_index)].rows[id % 64].w);
    put(slices[common_index].words[id]);
    put(slices[nonuniformEXT(own_index)].words[id + 9]);
    put(writable[nonuniformEXT(own_index)].words[id]);
    put(uint(slices[2].words.length() + writable[nonuniformEXT(own_index)].words.length()));
    put(texelFetch(texel_buffers[1], int(id)).x);
    put(texelFetch(texel_buffers[nonuniformEXT(own_index % 2)], int(id)).x);
    put(uint(textureSize(texel_buffers[1]) + 1000 * imageSize(image_buffers[common_index % 2])));
    put(imageLoad(image_buffers[nonuniformEXT(own_index % 2)], int(id)).x);
}
