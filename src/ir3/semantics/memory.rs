//! Loads, stores and atomics: global, local and private memory, UBOs, SSBOs, images and the const
//! file.

use std::ops::Range;

use super::source::{CONST_SLOTS, Reading, Results, Source, masked_components};
use super::texture::TextureBinding;
use crate::Unsupported;
use crate::ir3::{
    AtomicOp, AtomicSpace, Flags, Indexing, Instruction, Kind, Opcode, Operand, Profile, Type,
};

/// A memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// Global memory, within the bounds of a descriptor.
    Buffer,
    /// The workgroup's own.
    Local,
    /// Each lane's own, to which registers are spilled.
    Private,
}

/// Which UBO, SSBO or image an instruction uses.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    /// The bindless set, or `None` for the stage's own table.
    pub set: Option<u8>,
    pub index: Source,
    /// Whether all lanes use the index of the first.
    pub is_uniform: bool,
}

/// One texel of an image.
#[derive(Clone, Debug)]
pub struct Texel {
    pub image: Resource,
    /// Up to three integers.
    pub coordinates: Vec<Source>,
    /// What is added to the first of them.
    pub skipped: i32,
}

/// Where the first component of an access lies. The others follow it.
#[derive(Clone, Debug)]
pub struct Address {
    pub base: Base,
    /// The size of one component.
    pub bytes: u8,
}

/// How an [`Address`] is computed.
#[derive(Clone, Debug)]
pub enum Base {
    /// Byte `start + offset` of local or private memory.
    Scratch {
        space: Space,
        start: Source,
        offset: i32,
    },
    /// The 64-bit `pointer`, low word first, plus `unit * ((index << shift) + offset)`.
    Global {
        pointer: [Source; 2],
        index: Option<Source>,
        shift: u8,
        offset: i32,
        unit: u8,
    },
    /// Word `4 * row + skipped` of a UBO.
    Uniform {
        buffer: Resource,
        row: Source,
        skipped: u32,
    },
    /// Byte `unit * (index + skipped)` of an SSBO.
    Storage {
        buffer: StorageBuffer,
        index: Source,
        skipped: i32,
        unit: u8,
    },
    /// A texel of one or two words.
    Texel(Texel),
}

/// Which SSBO an instruction uses.
#[derive(Clone, Debug)]
pub enum StorageBuffer {
    Direct(Resource),
    /// `isam.v` reads it through the texture unit.
    AsTexture(TextureBinding),
}

/// A change of one word, or of two with the low one first, that gives the old value.
#[derive(Clone, Debug)]
pub struct Atomic {
    pub operation: AtomicOp,
    pub is_signed: bool,
    pub address: Address,
    pub data: Vec<Source>,
    /// What `cmpxchg` compares with. It is empty for the others.
    pub expected: Vec<Source>,
    pub results: Results,
}

/// What a preamble puts into consecutive consts. Each value is the first live lane's.
#[derive(Clone, Debug)]
pub struct ConstFill {
    /// `a1.x`, if it is added to `first`.
    pub index: Option<Source>,
    pub first: usize,
    pub values: ConstValues,
}

/// Where the values of a [`ConstFill`] come from.
#[derive(Clone, Debug)]
pub enum ConstValues {
    Registers(Vec<Source>),
    Memory {
        address: Address,
        words: u16,
    },
    /// These words of the push constants.
    Pushed(Range<usize>),
}

/// What is done to memory.
#[derive(Clone, Debug)]
pub enum MemoryAccess {
    Load {
        address: Address,
        results: Results,
    },
    Store {
        address: Address,
        data: Vec<Source>,
    },
    Atomic(Atomic),
    /// A load that converts from the image's format.
    LoadTexel {
        texel: Texel,
        results: Results,
    },
    /// A store that converts to the image's format.
    StoreTexel {
        texel: Texel,
        data: Vec<Source>,
    },
    /// The width, the height, and the depth or the layers.
    ImageSize {
        image: Resource,
        results: Results,
    },
    FillConsts(ConstFill),
}

impl MemoryAccess {
    /// `None` for an opcode of another family.
    pub(super) fn of(
        instruction: &Instruction,
        profile: &Profile,
    ) -> Result<Option<Self>, Unsupported> {
        use Opcode::*;
        let address = || Address::of(instruction, profile);
        let data = |reading| Source::vector(instruction.data(), components(instruction), reading);
        let is_typed = instruction.has(Flags::TYPED);
        Ok(Some(match instruction.opcode {
            // It has no write mask, and always writes three components.
            ResinfoB => Self::ImageSize {
                image: Resource::of(instruction)?,
                results: Results::of_bits(instruction, 0..3)?,
            },
            LdibB if is_typed => Self::LoadTexel {
                texel: Texel::of(instruction)?,
                results: Results::typed(instruction, components(instruction).take(4))?,
            },
            StibB if is_typed => {
                let reading = if instruction.ty == Type::U8 {
                    Reading::Unsigned
                } else {
                    Reading::of(instruction.ty)
                };
                Self::StoreTexel {
                    texel: Texel::of(instruction)?,
                    data: data(reading)?,
                }
            }
            Ldg | LdgA | Ldl | Ldlw | Ldp | Ldc | LdibB => Self::Load {
                address: address()?,
                results: Results::of_bits(instruction, components(instruction))?,
            },
            Stg | StgA | Stl | Stlw | Stp | StibB => Self::Store {
                address: address()?,
                data: data(Reading::Unsigned)?,
            },
            Stc | Stsc | LdcK | LdgK => Self::FillConsts(ConstFill::of(instruction, profile)?),
            opcode => match opcode.atomic() {
                None | Some((AtomicSpace::Storage, _) | (_, AtomicOp::Inc | AtomicOp::Dec)) => {
                    return Ok(None);
                }
                Some((space, operation)) => {
                    Self::Atomic(Atomic::of(instruction, profile, space, operation)?)
                }
            },
        }))
    }

    /// `isam.v`.
    pub(super) fn through_texture(
        instruction: &Instruction,
        profile: &Profile,
    ) -> Result<Self, Unsupported> {
        let buffer = StorageBuffer::AsTexture(TextureBinding::of(instruction, profile)?);
        Ok(Self::Load {
            address: Address {
                base: Base::storage(instruction, profile, buffer)?,
                bytes: component_bytes(instruction),
            },
            results: Results::of_bits(instruction, masked_components(instruction.mask))?,
        })
    }
}

/// The components that a category 6 instruction moves.
fn components(instruction: &Instruction) -> Range<u8> {
    0..u8::try_from(instruction.count).unwrap_or(u8::MAX)
}

fn immediate_offset(instruction: &Instruction) -> i32 {
    if instruction.has(Flags::IMMEDIATE_OFFSET) {
        instruction.offset
    } else {
        0
    }
}

fn component_bytes(instruction: &Instruction) -> u8 {
    instruction.ty.bytes().min(4)
}

impl Resource {
    fn of(instruction: &Instruction) -> Result<Self, Unsupported> {
        Ok(Self {
            set: instruction.descriptor_set,
            index: Source::unsigned(instruction.resource())?,
            is_uniform: instruction.indexing != Indexing::NonUniform,
        })
    }
}

impl Texel {
    fn of(instruction: &Instruction) -> Result<Self, Unsupported> {
        let axes = 0..instruction.dimensions.min(3);
        let coordinates = Source::vector(instruction.address(), axes, Reading::Unsigned)?;
        Ok(Self {
            image: Resource::of(instruction)?,
            coordinates,
            skipped: immediate_offset(instruction),
        })
    }
}

impl Address {
    fn of(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        use Opcode::*;
        let atomic_space = instruction.opcode.atomic().map(|(space, _)| space);
        let base = match (instruction.opcode, atomic_space) {
            (Ldl | Ldlw | Stl | Stlw, _) | (_, Some(AtomicSpace::Local)) => {
                Base::scratch(instruction, Space::Local)?
            }
            (Ldp | Stp, _) => Base::scratch(instruction, Space::Private)?,
            (Ldc | LdcK, _) => Base::Uniform {
                buffer: Resource::of(instruction)?,
                row: Source::unsigned(instruction.address())?,
                skipped: instruction.offset.cast_unsigned(),
            },
            (_, Some(AtomicSpace::Buffer)) if instruction.has(Flags::TYPED) => {
                Base::Texel(Texel::of(instruction)?)
            }
            (LdibB | StibB, _) | (_, Some(AtomicSpace::Buffer)) => Base::storage(
                instruction,
                profile,
                StorageBuffer::Direct(Resource::of(instruction)?),
            )?,
            _ => Base::global(instruction, profile)?,
        };
        let bytes = if matches!(base, Base::Uniform { .. }) {
            4
        } else {
            component_bytes(instruction)
        };
        Ok(Self { base, bytes })
    }

    /// The memory that it lies in.
    pub fn space(&self) -> Space {
        match self.base {
            Base::Scratch { space, .. } => space,
            Base::Global { .. } => Space::Global,
            Base::Uniform { .. } | Base::Storage { .. } | Base::Texel(_) => Space::Buffer,
        }
    }
}

impl Base {
    fn scratch(instruction: &Instruction, space: Space) -> Result<Self, Unsupported> {
        Ok(Self::Scratch {
            space,
            start: Source::unsigned(instruction.address())?,
            offset: instruction.offset,
        })
    }

    fn storage(
        instruction: &Instruction,
        profile: &Profile,
        buffer: StorageBuffer,
    ) -> Result<Self, Unsupported> {
        // A 64-bit atomic of a7xx counts in the 16-bit elements of its descriptor.
        let counts_halves = instruction.ty == Type::U64 && profile.generation == 7;
        Ok(Self::Storage {
            buffer,
            index: Source::unsigned(instruction.address())?,
            skipped: immediate_offset(instruction),
            unit: if counts_halves {
                2
            } else {
                component_bytes(instruction)
            },
        })
    }

    fn global(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        let low = instruction.address();
        let is_indexed = matches!(instruction.opcode, Opcode::LdgA | Opcode::StgA);
        // a6xx counts the index and its offset in components, later GPUs in bytes.
        let counts_components = is_indexed && profile.generation < 7;
        Ok(Self::Global {
            pointer: [Source::unsigned(low)?, Source::unsigned(low.advanced(1))?],
            index: if is_indexed {
                Some(Source::unsigned(instruction.srcs[3])?)
            } else {
                None
            },
            shift: instruction.shift,
            offset: instruction.offset,
            unit: if counts_components {
                component_bytes(instruction)
            } else {
                1
            },
        })
    }
}

impl Atomic {
    fn of(
        instruction: &Instruction,
        profile: &Profile,
        space: AtomicSpace,
        operation: AtomicOp,
    ) -> Result<Self, Unsupported> {
        let only_moves_bits = matches!(operation, AtomicOp::Xchg | AtomicOp::Cmpxchg);
        let is_word = matches!(instruction.ty, Type::U32 | Type::S32)
            || instruction.ty == Type::F32 && only_moves_bits;
        let words = match instruction.ty {
            _ if is_word => 1,
            Type::U64 => 2,
            _ => {
                return Err(Unsupported(format!(
                    "`{}` on anything but an integer of 32 or 64 bits",
                    instruction.opcode
                )));
            }
        };
        // The first value of atomic.b's data only receives the result.
        let skipped = if space == AtomicSpace::Buffer {
            words
        } else {
            0
        };
        let compared = if operation == AtomicOp::Cmpxchg {
            words
        } else {
            0
        };
        let data = instruction.data().advanced(skipped);
        Ok(Self {
            operation,
            is_signed: instruction.ty.is_signed(),
            address: Address::of(instruction, profile)?,
            data: Source::vector(data, 0..words, Reading::Unsigned)?,
            expected: Source::vector(data, words..words + compared, Reading::Unsigned)?,
            results: Results::of_bits(instruction, 0..words)?,
        })
    }

    /// The new value. Only a single word can be signed.
    pub fn apply(&self, old: u64, data: u64, expected: u64) -> u64 {
        let data_is_lower = if self.is_signed {
            (data as i32) < (old as i32)
        } else {
            data < old
        };
        let takes_data = |condition: bool| if condition { data } else { old };
        match self.operation {
            AtomicOp::Add => old.wrapping_add(data),
            AtomicOp::Sub => old.wrapping_sub(data),
            AtomicOp::Inc | AtomicOp::Dec => unreachable!("these have no meaning"),
            AtomicOp::Xchg => data,
            AtomicOp::Cmpxchg => takes_data(old == expected),
            AtomicOp::Min => takes_data(data_is_lower),
            AtomicOp::Max => takes_data(!data_is_lower),
            AtomicOp::And => old & data,
            AtomicOp::Or => old | data,
            AtomicOp::Xor => old ^ data,
        }
    }
}

impl ConstFill {
    fn of(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        let is_store = instruction.opcode == Opcode::Stc;
        let first = match instruction.dst.kind {
            Kind::Const(slot) => slot,
            // Only stc adds its offset.
            Kind::ConstAtA1(offset) if is_store => offset,
            Kind::ConstAtA1(_) => 0,
            _ => {
                return Err(Unsupported(format!(
                    "the destination `{}`",
                    instruction.dst
                )));
            }
        };
        let is_indexed = matches!(instruction.dst.kind, Kind::ConstAtA1(_));
        Ok(Self {
            index: is_indexed.then_some(Source::unsigned(Operand::A1)?),
            first: first.into(),
            values: match instruction.opcode {
                Opcode::Stc => ConstValues::stored(instruction)?,
                Opcode::Stsc => ConstValues::pushed(instruction)?,
                _ => ConstValues::loaded(instruction, profile)?,
            },
        })
    }
}

impl ConstValues {
    fn stored(instruction: &Instruction) -> Result<Self, Unsupported> {
        if instruction.ty.bytes() != 4 {
            return Err(Unsupported("`stc` of halves".to_owned()));
        }
        Source::vector(
            instruction.data(),
            components(instruction),
            Reading::Unsigned,
        )
        .map(Self::Registers)
    }

    fn pushed(instruction: &Instruction) -> Result<Self, Unsupported> {
        match instruction.data().kind {
            Kind::Immediate(first) if instruction.ty.bytes() == 4 => {
                let first = first as usize;
                Ok(Self::Pushed(first..first + usize::from(instruction.count)))
            }
            _ => Err(Unsupported("`stsc` of halves".to_owned())),
        }
    }

    fn loaded(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        let rows = match (instruction.opcode, instruction.srcs[3].kind) {
            (Opcode::LdcK, _) => instruction.count.into(),
            (_, Kind::Immediate(rows)) => rows as usize,
            _ => {
                return Err(Unsupported(
                    "`ldg.k` with its length in a register".to_owned(),
                ));
            }
        };
        let words = rows.saturating_mul(4).min(CONST_SLOTS) as u16;
        Ok(Self::Memory {
            address: Address::of(instruction, profile)?,
            words,
        })
    }
}
