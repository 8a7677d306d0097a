#version 460
// Ballots, votes and broadcasts, with all lanes and with some.
#extension GL_GOOGLE_include_directive : require
#include "subgroup.glsl"

void vote(bool is_divergent) {
    uint word = word_of(LANE);
    uvec4 odd_lanes = uvec4(0);
    uint live = 0, odd = 0, first = SIZE, last = 0;
    for (uint lane = 0; lane < SIZE; lane++) {
        if (is_divergent && !is_chosen(lane))
            continue;
        odd_lanes[lane / 32] |= (word_of(lane) & 1) << lane % 32;
        odd += word_of(lane) & 1;
        live++;
        first = min(first, lane);
        last = lane;
    }
    uvec4 ballot = subgroupBallot((word & 1) != 0);
    for (uint i = 0; i < 4; i++)
        compare(ballot[i], odd_lanes[i]);
    compare(subgroupBallotBitCount(ballot), odd);
    compare(subgroupBallotFindMSB(subgroupBallot(true)), last);
    compare(uint(subgroupElect()), uint(LANE == first));
    compare(uint(subgroupAny((word & 1) != 0)), uint(odd > 0));
    compare(uint(subgroupAll((word & 1) != 0)), uint(odd == live));
    compare(uint(subgroupAny(LANE == last)), 1);
    compare(uint(subgroupAll(LANE != last)), 0);
    compare(uint(subgroupAll(LANE <= last)), 1);
    compare(uint(subgroupAllEqual(word)), uint(live == 1));
    compare(subgroupBroadcastFirst(word), word_of(first));
    compare(subgroupBroadcast(word, subgroupBroadcastFirst(last)), word_of(last));
    if (subgroupAll(LANE >= first))
        give(word);
    if (!subgroupAny(LANE > last))
        give(~word);
}

void main() {
    compare(subgroupBroadcast(word_of(LANE), 3), word_of(3));
    vote(false);
    if (is_chosen(LANE))
        vote(true);
}
