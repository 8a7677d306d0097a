// The drivers' subgroups differ in size, and their results must not. So a shader works each
// operation out a second time with a plain loop, and gives the difference, on top of an input.
#include "common.glsl"
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

#define LANE gl_SubgroupInvocationID
#define SIZE gl_SubgroupSize

uint word_of(uint lane) {
    return slices[0].words[gl_SubgroupID * SIZE + lane];
}

// About two thirds of the lanes take the divergent paths.
bool is_chosen(uint lane) {
    return slices[1].words[gl_SubgroupID * SIZE + lane] % 3 != 0;
}

// For a result that is the same at any size.
void give(uint value) {
    put(gl_SubgroupID * SIZE + LANE, value);
}

void compare(uint found, uint expected) {
    give(word_of(LANE) + found - expected);
}
