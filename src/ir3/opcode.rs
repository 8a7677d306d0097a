//! Opcodes. The enum is generated from the `op` rows of `isa/ir3`: `mad.f32` becomes `MadF32`.
//!
//! `mov`, `cov`, `mova` and `mova1` are all [`Opcode::Mov`], as they are in the hardware.

use std::fmt;

include!(concat!(env!("OUT_DIR"), "/ir3_opcodes.rs"));

/// The memory that an atomic instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicSpace {
    /// `atomic.*`: the workgroup's local memory.
    Local,
    /// `atomic.s.*`: a buffer or image, before a6xx.
    Storage,
    /// `atomic.g.*`: a 64-bit address.
    Global,
    /// `atomic.b.*`: a buffer or image, from a6xx.
    Buffer,
}

/// What an atomic instruction computes. The variants are named as the mnemonics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum AtomicOp {
    Add,
    Sub,
    Xchg,
    Inc,
    Dec,
    Cmpxchg,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Opcode {
    /// Whether it is a load that enters the same queue as an earlier access, and so ends after that
    /// has read its sources.
    pub fn queues_behind(self, earlier: Self) -> bool {
        use Opcode::*;
        matches!((earlier, self), (Ldg | LdgA, Ldg | LdgA) | (Ldl | Stl, Ldl))
    }

    /// Every opcode of every generation.
    pub fn all() -> impl ExactSizeIterator<Item = Opcode> {
        OPCODES.iter().map(|row| row.0)
    }

    /// The name in assembly text, without the suffixes that other fields add.
    pub fn mnemonic(self) -> &'static str {
        OPCODES[self as usize].1
    }

    /// 0 flow, 1 moves, 2 and 3 ALU, 4 SFU, 5 texture, 6 memory, 7 barriers and aliases.
    pub fn category(self) -> u8 {
        OPCODES[self as usize].2
    }

    /// Whether it runs on an ALU, whose results take a fixed number of slots.
    pub fn is_alu(self) -> bool {
        matches!(self.category(), 1..=3)
    }

    /// Whether its `offset` is a branch target.
    pub fn has_target(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            Jump | Call | Bkt | Getone | Getlast | Shps | Br | Brao | Braa | Brac | Bany | Ball
        )
    }

    /// Whether source 3 is read [`Distances::late_source`](super::Distances) slots after issue.
    pub fn reads_third_source_late(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            MadF16 | MadF32 | MadU16 | MadS16 | MadU24 | MadS24 | MadshU16 | MadshM16
        )
    }

    /// Whether it is one of the `shfl` modes.
    pub fn is_shuffle(self) -> bool {
        use Opcode::*;
        matches!(self, ShflXor | ShflUp | ShflDown | ShflRup | ShflRdown)
    }

    /// The memory and the operation of an atomic instruction.
    pub fn atomic(self) -> Option<(AtomicSpace, AtomicOp)> {
        if self.category() != 6 {
            return None;
        }
        let name = self.mnemonic().strip_prefix("atomic.")?;
        let (space, operation) = match name.split_at(2) {
            ("s.", operation) => (AtomicSpace::Storage, operation),
            ("g.", operation) => (AtomicSpace::Global, operation),
            ("b.", operation) => (AtomicSpace::Buffer, operation),
            _ => (AtomicSpace::Local, name),
        };
        let operation = match operation {
            "add" => AtomicOp::Add,
            "sub" => AtomicOp::Sub,
            "xchg" => AtomicOp::Xchg,
            "inc" => AtomicOp::Inc,
            "dec" => AtomicOp::Dec,
            "cmpxchg" => AtomicOp::Cmpxchg,
            "min" => AtomicOp::Min,
            "max" => AtomicOp::Max,
            "and" => AtomicOp::And,
            "or" => AtomicOp::Or,
            "xor" => AtomicOp::Xor,
            _ => return None,
        };
        Some((space, operation))
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mnemonic())
    }
}
