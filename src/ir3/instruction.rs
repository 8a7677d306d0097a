//! One instruction, in the same flat shape for every category.
//!
//! A field that an opcode does not use keeps the value that [`Instruction::new`] gives it.
//! Sources of categories 0 to 4 and 7 stand in the order of the text. Those of categories 5 and 6
//! stand by role, whatever the order of the text:
//!
//! | | `srcs[0]`, address | `srcs[1]`, data | `srcs[2]`, resource | `srcs[3]`, extra |
//! |---|---|---|---|---|
//! | category 5 | coordinates | LOD, bias, offsets, lane | `.s2en` register | |
//! | `ldg`, `stg`, `atomic.g` | 64-bit address | value | | |
//! | `ldg.a`, `stg.a` | 64-bit base | value | | index |
//! | `ldg.k` | 64-bit address | | | length in vec4 |
//! | `ldl`, `ldlw`, `ldp`, their stores, local atomics | byte address | value | | |
//! | `stc`, `stsc` | | value; `stsc`: an immediate | | |
//! | `ldc`, `ldc.k` | offset | | UBO | |
//! | `ldib.b`, `stib.b`, `atomic.b`, `resinfo`, `resbase` | coordinates | value | descriptor | |
//! | `ldgb`, `ldib`, `stgb`, `stib`, `atomic.s` | coordinates | value | descriptor | second address |
//! | `shfl` | lane or distance | value | | |
//! | `ray_intersection` | its four sources in the order of the text | | | |
//!
//! `atomic.b` has one register operand for its data and its result; it appears as both.

use super::{Kind, Opcode, Operand};

bitflags::bitflags! {
    /// Every one-bit property of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// `(sy)`: wait for texture and memory results.
        const SY = 1 << 0;
        /// `(ss)`: wait for SFU, local memory and scalar results, and for pending source reads.
        const SS = 1 << 1;
        /// `(jp)`: parked lanes may rejoin here.
        const JP = 1 << 2;
        /// `(ul)`: the last use of `a0.x`.
        const UL = 1 << 3;
        /// `(eq)`: helper lanes end.
        const EQ = 1 << 4;
        /// `(sat)`.
        const SAT = 1 << 5;
        /// `(ei)`: the last varying fetch; on an integer add, halve the sum.
        const EI = 1 << 6;
        /// `(eolm)`: no local memory access follows.
        const EOLM = 1 << 7;
        /// `(eogm)`: no global memory access follows.
        const EOGM = 1 << 8;
        /// `(eostsc)`: no `stsc` follows.
        const EOSTSC = 1 << 9;
        /// `.u` on `mova`, `mova1` and `ldc`.
        const UNIFORM = 1 << 10;
        /// `.3d`: three coordinates.
        const THREE_D = 1 << 11;
        /// `.a`: an array layer follows the coordinates.
        const ARRAY = 1 << 12;
        /// `.s`: shadow comparison.
        const SHADOW = 1 << 13;
        /// `.o`: texel offsets in the second source.
        const OFFSETS = 1 << 14;
        /// `.p`: projection; on `dsxpp.1` and `dsypp.1`, the second of the pair.
        const PROJECT = 1 << 15;
        /// `.clp`: a LOD clamp in the second source.
        const CLAMP = 1 << 16;
        /// `isam.v`: one coordinate; fetch consecutive texels, one for each component.
        const VECTOR = 1 << 17;
        /// `isam.1d`, the spelling of a clear bit. Despite its name, every ordinary texel fetch has
        /// it.
        const ONE_D = 1 << 18;
        /// `isam`, `ldib.b` and `stib.b`: the `offset` field is in use.
        const IMMEDIATE_OFFSET = 1 << 19;
        /// `.rck`: return whether the memory is resident.
        const RESIDENCY = 1 << 20;
        /// Category 5: `a1.x` holds part of the descriptor indices.
        const A1 = 1 << 21;
        /// `.typed`: convert by the descriptor's format.
        const TYPED = 1 << 22;
        /// `.g` on a barrier.
        const GLOBAL = 1 << 23;
        /// `.l` on a barrier.
        const LOCAL = 1 << 24;
        /// `.r` on a barrier.
        const READ = 1 << 25;
        /// `.w` on a barrier.
        const WRITE = 1 << 26;
        /// `.mixed` on a dot product: source 1 is signed.
        const MIXED = 1 << 27;
        /// `.high` on a dot product.
        const HIGH = 1 << 28;
        /// `img_bindless.ssd`: squared rather than absolute differences.
        const SQUARED = 1 << 29;
        /// A bit of `alias` that Mesa 25.0 sets and 26.1 clears. Neither prints it, and no effect
        /// is known.
        const OLD_ALIAS = 1 << 30;
    }
}

/// A data type. The first eight are in the order of their encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs)]
pub enum Type {
    F16,
    F32,
    U16,
    #[default]
    U32,
    S16,
    S32,
    /// A byte in a half register.
    U8,
    /// A byte in a full register, except in category 1, where the register is half.
    U8In32,
    /// Only for atomics.
    U64,
}

impl Type {
    /// Whether loads, stores and samples of this type use half registers.
    pub fn is_half(self) -> bool {
        matches!(self, Type::F16 | Type::U16 | Type::S16 | Type::U8)
    }

    /// Whether it is `f16` or `f32`.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32)
    }

    /// Whether it is `s16` or `s32`.
    pub fn is_signed(self) -> bool {
        matches!(self, Type::S16 | Type::S32)
    }

    /// Its size in memory.
    pub fn bytes(self) -> u8 {
        match self {
            Type::U8 | Type::U8In32 => 1,
            Type::F16 | Type::U16 | Type::S16 => 2,
            Type::F32 | Type::U32 | Type::S32 => 4,
            Type::U64 => 8,
        }
    }
}

/// The relation that a comparison tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs)]
pub enum Condition {
    #[default]
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

/// How a conversion rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Toward zero, which has no mark in the text.
    #[default]
    Zero,
    /// `(even)`.
    Even,
    /// `(pos_infinity)`.
    Up,
    /// `(neg_infinity)`.
    Down,
}

/// Where the index of a descriptor comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// The instruction holds it.
    #[default]
    Immediate,
    /// A register that is the same in all lanes.
    Uniform,
    /// A register that may differ between lanes.
    NonUniform,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// Its one-bit properties.
    pub flags: Flags,
    /// The N of `(rptN)`. For `movmsk`, its number of words minus one.
    pub repeat: u8,
    /// The N of `(nopN)`.
    pub nops: u8,
    /// The destination, or the first of several.
    pub dst: Operand,
    /// The register numbers of the further destinations of `swz` (one) and `sct` (three).
    pub more_dsts: [u8; 3],
    /// The sources. For `movs`, the second is the lane: an immediate or `a0.x`.
    pub srcs: [Operand; 4],
    /// The type of a category 5 or 6 instruction, or that of a move's destination.
    /// An alias has `F16`, `F32`, `U16` (`b16`) or `U32` (`b32`).
    pub ty: Type,
    /// The type of a move's source.
    pub src_type: Type,
    /// The relation of a comparison.
    pub condition: Condition,
    /// The rounding of a move.
    pub rounding: Rounding,
    /// A branch's distance in instructions, from the branch itself; the immediate added to an
    /// address; the first component of `ldc`; the location of `ldlv`.
    pub offset: i32,
    /// `ldg.a` and `stg.a` on a6xx: the index is shifted left by this much before `offset` is
    /// added.
    pub shift: u8,
    /// Category 6: the number of components (`ldc.k`: of vec4). `getlast` and `brcst.active`: the
    /// cluster size. An alias: the table's size minus one, as in the text. `brac`: its index.
    /// `mova.r`: its second number, after `offset`.
    pub count: u16,
    /// The N of `.Nd` in category 6.
    pub dimensions: u8,
    /// Category 5: the components written, x in bit 0.
    pub mask: u8,
    /// The N of `s#N`.
    pub sampler: u8,
    /// The N of `t#N`.
    pub texture: u8,
    /// The N of `.baseN`, if the descriptor is bindless.
    pub descriptor_set: Option<u8>,
    /// Where the descriptor's index comes from.
    pub indexing: Indexing,
}

impl Instruction {
    /// An instruction with no operands and every other field at rest; a base for `..` updates.
    pub const fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            flags: Flags::empty(),
            repeat: 0,
            nops: 0,
            dst: Operand::NONE,
            more_dsts: [0; 3],
            srcs: [Operand::NONE; 4],
            ty: Type::U32,
            src_type: Type::U32,
            condition: Condition::Lt,
            rounding: Rounding::Zero,
            offset: 0,
            shift: 0,
            count: 0,
            dimensions: 0,
            mask: 0,
            sampler: 0,
            texture: 0,
            descriptor_set: None,
            indexing: Indexing::Immediate,
        }
    }

    /// An instruction with a destination and up to four sources.
    pub fn with_operands<const N: usize>(
        opcode: Opcode,
        dst: Operand,
        sources: [Operand; N],
    ) -> Self {
        const { assert!(N <= 4) };
        let mut instruction = Self {
            dst,
            ..Self::new(opcode)
        };
        instruction.srcs[..N].copy_from_slice(&sources);
        instruction
    }

    /// `mov`, or `cov` if the types differ. The types set the widths of the operands.
    pub fn mov(src_type: Type, ty: Type, dst: Operand, src: Operand) -> Self {
        let dst = dst.with_half(ty.bytes() < 4);
        let src = src.with_half(src_type.bytes() < 4);
        Self {
            src_type,
            ty,
            ..Self::with_operands(Opcode::Mov, dst, [src])
        }
    }

    /// The same instruction with further flags.
    #[must_use]
    pub const fn with(mut self, flags: Flags) -> Self {
        self.flags = self.flags.union(flags);
        self
    }

    /// Whether it has all of these flags.
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// The sources that it has.
    pub fn sources(&self) -> impl Iterator<Item = Operand> {
        self.srcs.into_iter().filter(|source| !source.is_none())
    }

    /// The destinations that it names: several for `swz` and `sct`, else one at most.
    pub fn destinations(&self) -> impl Iterator<Item = Operand> {
        let count = match self.opcode {
            Opcode::Swz => 2,
            Opcode::Sct => 4,
            _ => usize::from(!self.dst.is_none()),
        };
        let half = self.dst.half;
        let more = self
            .more_dsts
            .into_iter()
            .map(move |number| Operand::register(number).with_half(half));
        std::iter::once(self.dst).chain(more).take(count)
    }

    /// The address, offset or coordinates of a category 5 or 6 instruction.
    pub const fn address(&self) -> Operand {
        self.srcs[0]
    }

    /// The value that a category 6 instruction stores, or the second source of a category 5 one.
    pub const fn data(&self) -> Operand {
        self.srcs[1]
    }

    /// The operand that picks the descriptor.
    pub const fn resource(&self) -> Operand {
        self.srcs[2]
    }

    /// The slots in which it issues: its repeats, the hidden ones too, but not its `(nopN)`.
    pub fn issues(&self) -> u8 {
        match self.opcode {
            Opcode::Swz => 2,
            Opcode::Gat | Opcode::Sct => 4,
            _ => self.repeat.saturating_add(1),
        }
    }

    /// All the slots that it takes.
    pub fn slots(&self) -> u8 {
        self.issues().saturating_add(self.nops)
    }

    /// Those of its slots in which nothing is done.
    pub fn idle_slots(&self) -> u8 {
        if self.opcode == Opcode::Nop {
            self.issues()
        } else {
            self.nops
        }
    }

    /// The same instruction with fewer idle slots. `None` if it has too few, or if nothing is left
    /// of a `nop`.
    pub fn shortened(self, slots: u8) -> Option<Self> {
        Some(match self.opcode {
            Opcode::Nop => Self {
                repeat: self.repeat.checked_sub(slots)?,
                ..self
            },
            _ => Self {
                nops: self.nops.checked_sub(slots)?,
                ..self
            },
        })
    }

    /// The index that it branches to, if it stands at `index` and the target is not before the
    /// start.
    pub fn target(&self, index: usize) -> Option<usize> {
        self.opcode
            .has_target()
            .then(|| index.checked_add_signed(self.offset as isize))
            .flatten()
    }

    /// Its mnemonic, with the moves told apart as the text does.
    pub fn name(&self) -> &'static str {
        match (self.opcode, self.dst.kind) {
            (_, Kind::Address(0)) if self.is_mova() => "mova",
            _ if self.is_mova() => "mova1",
            (Opcode::Mov, _) if self.src_type != self.ty => "cov",
            (opcode, _) => opcode.mnemonic(),
        }
    }

    /// Whether it is the move that Mesa prints as `mova` or `mova1`.
    pub fn is_mova(&self) -> bool {
        let ty = match self.dst.kind {
            Kind::Address(0) => Type::S16,
            Kind::Address(1) => Type::U16,
            _ => return false,
        };
        self.opcode == Opcode::Mov && self.src_type == ty && self.ty == ty
    }

    /// Whether it is a `cov` that drops the high bits of a per-lane integer on its way to a shared
    /// register.
    pub fn narrows_into_shared(&self) -> bool {
        self.opcode == Opcode::Mov
            && matches!(self.dst.kind, Kind::Shared(_))
            && !self.suits_scalar_alu()
            && !(self.src_type.is_float() || self.ty.is_float() || self.has(Flags::SAT))
            && self.ty.bytes() < self.src_type.bytes()
    }

    /// Whether it runs on the scalar ALU, on a GPU that has one.
    pub fn suits_scalar_alu(&self) -> bool {
        let from_lane = matches!(self.srcs[0].kind, Kind::Gpr(_) | Kind::RelativeGpr(_));
        matches!(self.dst.kind, Kind::Shared(_) | Kind::ScalarPredicate(_))
            && match self.opcode {
                Opcode::Mov => !from_lane,
                Opcode::Movs | Opcode::Movmsk => false,
                opcode => opcode.is_alu(),
            }
    }
}
