#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const bool takes_root = false;
layout(set = 0, binding = 0) uniform Factors { vec4 factors[64]; };
layout(set = 0, binding = 1) buffer Values { vec4 values[]; };
void main() {
    uint index = gl_GlobalInvocationID.x;
    vec4 value = max(values[index], factors[index + 1]) * values[index + 64];
    values[index] = takes_root ? sqrt(value) : value;
}
