#version 330
in vec4 position;
uniform mat4 transform;
out vec3 place;
void main() {
    gl_Position = transform * position;
    place = position.xyz * 0.125 + 0.25;
}
