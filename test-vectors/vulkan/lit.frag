#version 450
// The discard in the loop becomes a demote, and the constant alpha an alias.rt on a7xx.
layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 1, binding = 3) uniform Lights { int count; vec4 lights[8]; };
layout(location = 0) in vec4 colour;
layout(location = 1) in vec2 place;
layout(location = 0) out vec4 result;
void main() {
    vec3 sum = texture(picture, place).rgb;
    for (int i = 0; i < count; i++) {
        if (sum.x > lights[i].w)
            discard;
        sum += max(colour.rgb, lights[i].xyz);
    }
    result = vec4(sum, 1.0);
}
