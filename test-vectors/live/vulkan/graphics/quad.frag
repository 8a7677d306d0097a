#version 450
#extension GL_EXT_multiview : require
#extension GL_GOOGLE_include_directive : require
#include "quad.glsl"

layout(set = 1, binding = 0) uniform texture2D picture;
layout(set = 2, binding = 0) uniform sampler nearest;
layout(location = 0) in vec2 coordinate;
layout(location = 0) out vec4 colour;

void main()
{
    // An Adreno fetches this before the shader starts.
    vec4 texel = texture(sampler2D(picture, nearest), coordinate);
    colour = texel + float(tint + 16u * gl_ViewIndex) / 255.0;
}
