#version 460
// Shuffles and rotations within subgroups, clusters and quads.
#extension GL_GOOGLE_include_directive : require
#include "subgroup.glsl"

spirv_instruction(extensions = ["SPV_KHR_subgroup_rotate"], capabilities = [6026], id = 4431)
uint rotate(uint scope, uint value, uint distance);
spirv_instruction(extensions = ["SPV_KHR_subgroup_rotate"], capabilities = [6026], id = 4431)
uint rotate(uint scope, uint value, uint distance, uint cluster);
const uint SUBGROUP = 3;

void main() {
    uint word = word_of(LANE);
    uint distance = pushed.words[0] % 3 + 1;
    compare(subgroupShuffleXor(word, distance), word_of(LANE ^ distance));
    compare(subgroupShuffleXor(word, word & 3), word_of(LANE ^ word & 3));
    compare(subgroupShuffle(word, word % SIZE), word_of(word % SIZE));
    uint lower = subgroupShuffleUp(word, distance);
    compare(LANE < distance ? 0 : lower, LANE < distance ? 0 : word_of(LANE - distance));
    uint higher = subgroupShuffleDown(word, distance);
    bool is_near_end = LANE + distance >= SIZE;
    compare(is_near_end ? 0 : higher, is_near_end ? 0 : word_of(LANE + distance));
    compare(rotate(SUBGROUP, word, distance), word_of((LANE + distance) % SIZE));
    give(rotate(SUBGROUP, word, distance, 4));

    give(subgroupQuadSwapHorizontal(word));
    give(subgroupQuadSwapVertical(word));
    give(subgroupQuadSwapDiagonal(word));
    give(subgroupQuadBroadcast(word, 2));
    give(subgroupQuadBroadcast(word, distance));
    if (is_chosen(LANE & ~3)) {
        give(subgroupQuadSwapDiagonal(word * 3));
        give(subgroupShuffleXor(word * 5, 1));
    }
}
