//! The bugs of the ir3 back end.

bugs! {
    Ir3;
    MAD_LOSES_A_NEGATION: Lowering, "a negated product of a negated factor stays negative in a mad";
    SEL_READS_HALF_A_UNIFORM: Lowering, "a mediump select takes the low 16 bits of a uniform for a float";
    PRODUCT_TRUSTS_A_WIDE_CONSTANT: Lowering, "an integer product leaves out bits 16 to 23 of a constant or masked factor";
    ADDRESS_OUTLIVES_ITS_BLOCK: Lowering, "a0.x is taken to hold what the block before it in the code has set";
    STORE_PASSES_PRIVATE_LOAD: Scheduler, "a store to private memory may move ahead of an earlier load";
    MOVA_PASSES_INDEXED_READ: Scheduler, "a write of a0.x may move ahead of an earlier read through it";
    POSTSCHED_MISSES_HIGH_HALF: Scheduler, "after allocation, a full register overlaps only the first of its halves";
    PARAMETER_HAS_ONE_SLOT: Spilling, "a spilled parameter's argument overwrites it while that edge still needs it";
    INDEXED_CONST_IS_REMADE: Spilling, "a const that was read through a0.x is read again in place of a reload";
    SLOTS_OVERLAY_ARRAYS: Spilling, "spill slots start at the beginning of private memory, where the arrays are";
    LOOP_ENDS_A_LIFE: Allocator, "a value from before a loop is not live in the loop's last block after its last use";
    CYCLE_IS_NOT_SWAPPED: Allocator, "a cycle of copies on an edge is broken with a plain move";
    UNUSED_RESULT_HAS_NO_REGISTER: Allocator, "the register of a result that nothing reads may hold another value";
    ROTATION_SEES_ONE_SPAN: Allocator, "round-robin selection looks only at the first stretch of a value's life";
    SEL_READS_LATE: Legalizer, "the third source of sel is taken to be read late, as that of mad is";
    STORE_FREES_ITS_SOURCES: Legalizer, "the sources of a store may be overwritten with no (ss)";
    NOPS_STAY_ABOVE_A_JOIN: Legalizer, "nops that a branch target needs are folded into the instruction before it";
    JOIN_FORGETS_SFU: Legalizer, "an SFU result that is in flight at a branch is forgotten at its target";
    SY_FREES_SFU_SOURCES: Legalizer, "(sy) is taken to wait for the reads of the SFU and of stores";
}
