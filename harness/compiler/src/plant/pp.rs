//! The bugs of the PP back end.

bugs! {
    Pp;
    SELECT_TEST_LOSES_ABS: Lowering, "a comparison that joins its select drops the `abs` of an operand";
    PARAMETERS_COPIED_IN_TURN: Lowering, "a loop's variables are updated in turn, although one reads another";
    TEXEL_LOSES_SIGN: Lowering, "a negated texel loses its sign when it is read from `^texture`";
    MODIFIER_REACHES_OTHER_READERS: Lowering, "a clamp is folded into a result that others read unclamped";
    INVERSE_BRANCH_FORGETS_EQUAL: Lowering, "the inverse of `branch.gt` is `branch.lt`";
    COALESCING_OVERLOOKS_READS: Allocator, "a result goes to the destination of its move while the old value is needed";
    WRITE_OVERTAKES_READ: Scheduler, "a write moves ahead of a read of the old value";
    CONSTANTS_MERGED_DESPITE_SIGN: Scheduler, "constants of one instruction that differ only in sign share a lane";
    BRANCH_JOINS_COMBINER: Scheduler, "a branch shares an instruction with the combiner";
    SCALAR_DERIVATIVE_LACKS_SYNC: Legalizer, "a derivative on the scalar adder does not set sync";
    SHARED_PRODUCT_IS_NOT_KEPT: Allocator, "a product goes only to its adder, although others read it too";
    NEIGHBOUR_TAKES_READ_LANE: Allocator, "a unit writes a lane that the unit beside it reads for the last time";
    VARYING_IS_SWIZZLED: Allocator, "a varying is given other lanes than its own, although its load has no swizzle";
    LIFE_ENDS_INSIDE_LOOP: Allocator, "a value from before a loop is freed at its last read inside it";
    STORE_JOINS_COMBINER: Spilling, "a combiner's result is spilled by the instruction that makes it";
    FILL_BESIDE_ITS_SPILL: Spilling, "a value is filled by the instruction that spills it";
    PARTIAL_SPILL_STORES_ALL: Spilling, "a write of some lanes of a spilled variable stores all four";
}
