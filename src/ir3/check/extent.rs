//! How many components the operands of categories 5 and 6 span. The text names only the first.

use crate::ir3::{AtomicOp, AtomicSpace, Flags, Instruction, Kind, Opcode, Profile, Type};

/// The components of each operand, by its place in the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extents {
    /// For category 5, the mask picks among these.
    pub dst: u16,
    pub srcs: [u16; 4],
}

/// A 64-bit address, or the sampler and texture of `.s2en`.
const PAIR: u16 = 2;
/// The gradients of `samgq` start at this component.
const GRADIENT_START: u16 = 4;

/// The coordinates proper of a sample, without reference, layer or divisor.
pub fn dimensions(instruction: &Instruction) -> u16 {
    2 + u16::from(instruction.has(Flags::THREE_D))
}

pub fn of_texture(instruction: &Instruction) -> Extents {
    use Opcode::*;
    let count = |flags: Flags| (instruction.flags & flags).bits().count_ones() as u16;
    let dst = (u8::BITS - instruction.mask.leading_zeros()) as u16;
    let coordinates =
        dimensions(instruction) + count(Flags::SHADOW | Flags::ARRAY | Flags::PROJECT);
    let first = match instruction.opcode {
        Isam if instruction.has(Flags::VECTOR) => 1,
        Isamm => coordinates + 1,
        Samgq | Samgp0 | Samgp1 | Samgp2 | Samgp3 => {
            coordinates.max(GRADIENT_START) + 2 * dimensions(instruction)
        }
        Getlod => dimensions(instruction),
        Getsize | Getpos | Rgetpos => 1,
        Dsx | Dsy | Dsxpp1 | Dsypp1 | BrcstActive => dst,
        QuadShuffleBrcst | QuadShuffleHoriz | QuadShuffleVert | QuadShuffleDiag => dst,
        _ => coordinates,
    };
    let second = match instruction.opcode {
        Isaml | Samb | Saml | Conv | Convm | QuadShuffleBrcst => 1,
        ImgBindless | ImgBindlessPcmn => 2,
        _ => 0,
    };
    let second = second + count(Flags::OFFSETS) * dimensions(instruction) + count(Flags::CLAMP);
    Extents {
        dst,
        srcs: [first, second, PAIR, 0],
    }
}

/// Whether it has the form with which Mesa stores a byte to an SSBO. That names four components and
/// has one, since the descriptor's format has no more. A store to a buffer image can look the same.
pub fn may_store_a_byte(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::StibB
        && instruction.has(Flags::TYPED)
        && instruction.ty == Type::U16
        && instruction.dimensions == 1
}

pub fn of_memory(instruction: &Instruction, profile: &Profile) -> Extents {
    use Opcode::*;
    // Addresses have 32 bits before a5xx. The evidence is under `alu-other` in
    // `isa/ir3/rules.toml`.
    let pointer = if profile.generation < 5 { 1 } else { PAIR };
    let count = instruction.count;
    let dimensions = u16::from(instruction.dimensions);
    // Before a6xx, a buffer access says `.4d` and has one coordinate.
    let old_coordinates = if instruction.has(Flags::TYPED) {
        dimensions
    } else {
        1
    };
    if let Some((space, operation)) = instruction.opcode.atomic() {
        let value = if instruction.ty == Type::U64 { 2 } else { 1 };
        let data = if operation == AtomicOp::Cmpxchg {
            2 * value
        } else {
            value
        };
        let srcs = match space {
            AtomicSpace::Local => [1, data, 0, 0],
            AtomicSpace::Global => [pointer, data, 0, 0],
            AtomicSpace::Storage => [old_coordinates, data, 1, PAIR],
            // The data follows the place of the result.
            AtomicSpace::Buffer => [dimensions, value + data, 1, 0],
        };
        return Extents { dst: value, srcs };
    }
    let (dst, srcs) = match instruction.opcode {
        Ldg | LdgA | Stg | StgA => (count, [pointer, count, 0, 1]),
        LdgK => match instruction.srcs[3].kind {
            Kind::Immediate(vectors) => ((vectors as u16).saturating_mul(4), [PAIR, 0, 0, 0]),
            _ => (4, [PAIR, 0, 0, 1]),
        },
        LdcK => (count.saturating_mul(4), [1, 0, 1, 0]),
        Stsc => (count, [0; 4]),
        LdibB | StibB => (
            if instruction.has(Flags::RESIDENCY) {
                1
            } else {
                count
            },
            [dimensions, count, 1, 0],
        ),
        Ldgb | Stgb | Ldib | Stib => (count, [old_coordinates, count, 1, PAIR]),
        // It has no mask, and always writes width, height and depth.
        Resinfo | ResinfoB => (3, [0, 0, 1, 0]),
        Resbase => (PAIR, [0, 0, 1, 0]),
        RayIntersection => (5, [PAIR, 1, 8, 1]),
        Ldl | Ldlw | Ldlv | Ldp | Ldc | Stl | Stlw | Stp | Stc => (count, [1, count, 1, 0]),
        _ => (1, [1; 4]),
    };
    Extents { dst, srcs }
}
