#version 450
layout(vertices = 4) out;
layout(location = 0) in vec2 weight[];
layout(location = 0) out float height[];
layout(location = 1) patch out uint level;
void main() {
    height[gl_InvocationID] = exp2(weight[gl_InvocationID].y);
    level = uint(weight[0].x);
    gl_TessLevelOuter[gl_InvocationID] = weight[1].x;
}
