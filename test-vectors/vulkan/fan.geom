#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in Corner { vec3 normal; flat ivec2 cell; mat2 turn; } corners[];
layout(location = 0) out vec3 shade;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        shade = vec3(corners[i].turn * vec2(corners[i].cell), exp2(corners[i].normal.z));
        EmitVertex();
    }
}
