#version 450
#extension GL_EXT_multiview : require
#extension GL_GOOGLE_include_directive : require
#include "quad.glsl"

layout(location = 0) out vec2 coordinate;

void main()
{
    vec2 pixel = mix(corners.xy, corners.zw, vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1));
    // No pixel's centre lies on the edge of a texel, on any level, and some lie in the border.
    coordinate = (pixel - corners.xy - 1.25) * scale / vec2(96.0, 48.0);
    gl_Position = vec4((pixel + float(gl_ViewIndex)) / 32.0 - 1.0, 0.0, 1.0);
}
