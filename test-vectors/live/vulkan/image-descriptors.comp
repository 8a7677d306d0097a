#version 460
// Textures, samplers and images, in each way that an instruction can name them.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(set = 1, binding = 0) uniform texture2D textures[20];
layout(set = 1, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 2, r32ui) coherent uniform uimage2D images[2];
layout(set = 2, binding = 0) uniform sampler far_samplers[2];
layout(set = 2, binding = 1) uniform sampler2D combined[2];

void put(vec4 colour) {
    put(packUnorm4x8(colour));
}

void main() {
    uint id = gl_LocalInvocationIndex;
    uint common_index = pushed.words[3] % 20, own_index = own(0) % 20;
    // The centres of texels, many of them outside the texture.
    vec2 at = (vec2(own(1) % 24, own(2) % 24) - 7.5) / 8.0;
    ivec2 texel = ivec2(id % 8, id / 8 % 8);
    put(textureLod(combined[1], at, 0.0));
    put(textureLod(combined[common_index % 2], at, 0.0));
    put(textureLod(combined[nonuniformEXT(own_index % 2)], at, 0.0));
    put(textureLod(sampler2D(textures[2], samplers[1]), at, 0.0));
    put(textureLod(sampler2D(textures[19], samplers[0]), at, 0.0));
    put(textureLod(sampler2D(textures[3], far_samplers[1]), at, 0.0));
    put(textureLod(sampler2D(textures[common_index], samplers[0]), at, 0.0));
    put(textureLod(sampler2D(textures[common_index], far_samplers[common_index % 2]), at, 0.0));
    put(textureLod(nonuniformEXT(sampler2D(textures[own_index], samplers[own_index % 2])), at, 0.0));
    put(textureLod(nonuniformEXT(sampler2D(textures[own_index], far_samplers[id % 2])), at, 0.0));
    put(texelFetch(textures[17], texel, 0));
    put(texelFetch(textures[nonuniformEXT(own_index)], texel, 0));
    put(uint(textureSize(textures[18], 0).x + 100 * imageSize(images[1]).y));
    vec2 corner = at + 1.0 / 16.0;
    put(textureGather(combined[0], corner, 1));
    put(textureGather(combined[0], corner, 2));
    put(textureGatherOffset(combined[1], corner, ivec2(1, -2), 3));

    put(imageLoad(images[nonuniformEXT(own_index % 2)], texel).x);
    barrier();
    imageStore(images[nonuniformEXT(id / 64)], texel, uvec4(own(3)));
    memoryBarrier();
    barrier();
    put(imageLoad(images[common_index % 2], texel.yx).x);
}
