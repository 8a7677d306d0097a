#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in float height[];
layout(location = 1) patch in uint level;
void main() {
    gl_Position = vec4(gl_TessCoord.xy, exp2(height[3]), float(level));
}
