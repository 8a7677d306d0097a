#version 460
// Scans and reductions, with all lanes and with some.
#extension GL_GOOGLE_include_directive : require
#include "subgroup.glsl"

void scan(bool is_divergent) {
    uint word = word_of(LANE);
    uint sum = 0, sum_below = 0, product = 1, parity = 0, least = ~0u;
    int greatest = int(1u << 31);
    for (uint lane = 0; lane < SIZE; lane++) {
        if (is_divergent && !is_chosen(lane))
            continue;
        uint other = word_of(lane);
        sum += other;
        least = min(least, other);
        sum_below += lane < LANE ? other : 0;
        parity ^= lane <= LANE ? other : 0;
        product *= lane <= LANE ? other | 1 : 1;
        greatest = lane < LANE ? max(greatest, int(other)) : greatest;
    }
    compare(subgroupAdd(word), sum);
    compare(subgroupMin(word), least);
    compare(subgroupExclusiveAdd(word), sum_below);
    compare(subgroupInclusiveXor(word), parity);
    compare(subgroupInclusiveMul(word | 1), product);
    compare(subgroupExclusiveMax(int(word)), greatest);
    give(subgroupClusteredAdd(word, 2));
    give(subgroupClusteredOr(word, 4));
    give(floatBitsToUint(subgroupClusteredMax(float(word >> 8), 4)));
}

void main() {
    scan(false);
    if (is_chosen(LANE))
        scan(true);
}
