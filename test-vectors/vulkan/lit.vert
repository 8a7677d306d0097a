#version 450
layout(push_constant) uniform Push { vec4 tint; mat4 transform; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec2 place;
void main() {
    gl_Position = transform * position;
    colour = tint * position.z;
    place = position.xy;
}
