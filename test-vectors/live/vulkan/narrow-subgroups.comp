#version 460
// Subgroup operations on 16-bit and 64-bit values.
#extension GL_GOOGLE_include_directive : require
#include "subgroup.glsl"
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require

void main() {
    uint word = word_of(LANE);
    uint sum_below = 0;
    uint64_t wide_sum = 0;
    for (uint lane = 0; lane < SIZE; lane++) {
        sum_below += lane < LANE ? word_of(lane) : 0;
        wide_sum += word_of(lane);
    }
    compare(subgroupExclusiveAdd(uint16_t(word)), sum_below & 0xffff);
    compare(uint(subgroupAdd(uint64_t(word)) >> 16), uint(wide_sum >> 16));
    compare(subgroupBroadcastFirst(uint16_t(word)), word_of(0) & 0xffff);
    compare(uint16_t(subgroupBroadcastFirst(word)), word_of(0) & 0xffff);
    compare(subgroupBroadcast(int16_t(word), 2), int16_t(word_of(2)));
    give(subgroupShuffleXor(uint16_t(word), 3));
    give(subgroupQuadSwapVertical(uint16_t(word)));
}
