// What harness/cli/tests/live/compute.c gives every shader. All inputs are random.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_basic : require

const uint INVOCATIONS = 128;
layout(local_size_x = INVOCATIONS) in;

layout(set = 0, binding = 0) coherent buffer Results { uint results[]; };
// The elements of each array of buffers are the same four slices of the inputs.
layout(set = 0, binding = 1) readonly buffer Slice { uint words[]; } slices[4];
layout(set = 0, binding = 2) uniform Block { uvec4 rows[64]; } blocks[4];

layout(push_constant) uniform Pushed {
    uint64_t inputs;
    uint64_t results;
    uint words[28];
} pushed;

uint rows_written = 0;

// Adds one row to the results. A failure names the row, counted from 0.
void put(uint column, uint value) {
    results[rows_written++ * INVOCATIONS + column] = value;
}

void put(uint value) {
    put(gl_LocalInvocationIndex, value);
}

void put(uint64_t value) {
    put(uint(value));
    put(uint(value >> 32));
}

// One of this invocation's eight random words.
uint own(uint which) {
    return slices[which / 2].words[which % 2 * INVOCATIONS + gl_LocalInvocationIndex];
}
