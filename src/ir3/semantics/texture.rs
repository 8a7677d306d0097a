//! Texture instructions, and the aliases that stand in for their sources.
//!
//! The first source of such an instruction holds the coordinates, then any reference, layer and
//! projector, then the sample or, from the fifth component on, the gradients. The second holds
//! offsets, level and lowest level.

use super::cell::Cell;
use super::lanes::{ALL_LANES, LaneMask, QUAD_LEADERS};
use super::source::{Reading, Results, Source, masked_components};
use crate::Unsupported;
use crate::ir3::{Flags, Indexing, Instruction, Kind, Opcode, Operand, Profile};

/// The components of all colour targets.
pub const TARGET_COMPONENTS: usize = 32;

/// Gradients start at this component of the first source, unless the coordinates need more.
const FIRST_GRADIENT: u8 = 4;

/// What is asked of a texture.
#[derive(Clone, Debug)]
pub enum TextureAccess {
    /// It only warms the cache of descriptors.
    WarmUp,
    Sample(Sample),
    Query {
        question: Question,
        /// The level, or the sample.
        argument: Option<Source>,
        binding: TextureBinding,
        results: Results,
    },
}

/// A read of texels.
#[derive(Clone, Debug)]
pub struct Sample {
    pub filtering: Filtering,
    /// The coordinates come first. [`Layout`] says what the others are.
    pub arguments: Vec<Source>,
    pub layout: Layout,
    /// The lanes that get a result. Each of `samgp0` to `samgp3` does one lane of every quad.
    pub lanes: LaneMask,
    pub binding: TextureBinding,
    pub results: Results,
}

/// How texels become a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtering {
    /// They are filtered at the level that the differences within each quad select, plus any bias.
    Implicit,
    AtLevel,
    ByGradients,
    /// This component of the four texels that a linear filter would blend.
    Gather(usize),
    /// No texel is read. The result is the level that [`Filtering::Implicit`] would select.
    LevelOnly,
    /// One texel, at integer coordinates.
    Unfiltered,
}

impl Filtering {
    /// Whether a lane's result depends on the coordinates of the other lanes of its quad.
    pub fn differentiates(self) -> bool {
        matches!(self, Self::Implicit | Self::LevelOnly)
    }
}

/// Where each kind of argument starts among [`Sample::arguments`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// The number of coordinates, and so of offsets and of gradients in each direction.
    pub axes: usize,
    pub reference: Option<usize>,
    pub layer: Option<usize>,
    /// The coordinates and the reference are divided by it.
    pub projector: Option<usize>,
    pub sample: Option<usize>,
    pub gradients: Option<usize>,
    pub offsets: Option<usize>,
    /// The level, or the bias.
    pub level: Option<usize>,
    pub min_level: Option<usize>,
}

/// A question about a texture, or about the render target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Size,
    Elements,
    Info,
    SamplePosition,
    TargetInfo,
}

/// Which texture and which sampler an instruction uses.
#[derive(Clone, Debug)]
pub struct TextureBinding {
    /// The bindless set, or `None` for the stage's own tables.
    pub set: Option<u8>,
    pub texture: u32,
    pub sampler: u32,
    /// `a1.x`, if it holds the sampler's set in its low bits and one of the indices above them.
    pub extension: Option<Extension>,
    /// Registers that replace both indices: the texture's, then the sampler's.
    pub indices: Option<[Source; 2]>,
    /// Whether all lanes use the indices of the first.
    pub is_uniform: bool,
}

/// What `a1.x` adds to a [`TextureBinding`].
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    pub source: Source,
    /// a6xx takes the texture's index from it, and later GPUs the sampler's.
    pub holds_sampler: bool,
}

impl Extension {
    /// The number of low bits that hold the set.
    pub const SET_BITS: u32 = 3;
}

impl TextureAccess {
    /// `None` for an opcode of another family.
    pub(super) fn of(
        instruction: &Instruction,
        profile: &Profile,
    ) -> Result<Option<Self>, Unsupported> {
        use Opcode::*;
        let sample = |filtering| Self::sample(instruction, profile, filtering);
        let query = |question| Self::query(instruction, profile, question);
        let access = match instruction.opcode {
            Sam | Samb => sample(Filtering::Implicit),
            Saml => sample(Filtering::AtLevel),
            Samgq | Samgp0 | Samgp1 | Samgp2 | Samgp3 => sample(Filtering::ByGradients),
            Gather4r => sample(Filtering::Gather(0)),
            Gather4g => sample(Filtering::Gather(1)),
            Gather4b => sample(Filtering::Gather(2)),
            Gather4a => sample(Filtering::Gather(3)),
            Getlod => sample(Filtering::LevelOnly),
            Isam | Isaml | Isamm => sample(Filtering::Unfiltered),
            Getsize => query(Question::Size),
            Getbuf => query(Question::Elements),
            Getinfo => query(Question::Info),
            Rgetpos => query(Question::SamplePosition),
            Rgetinfo => query(Question::TargetInfo),
            _ => return Ok(None),
        };
        access.map(Some)
    }

    fn query(
        instruction: &Instruction,
        profile: &Profile,
        question: Question,
    ) -> Result<Self, Unsupported> {
        let argument = match question {
            Question::Size | Question::SamplePosition => {
                Some(Source::unsigned(instruction.address())?)
            }
            _ => None,
        };
        Ok(Self::Query {
            question,
            argument,
            binding: TextureBinding::of(instruction, profile)?,
            results: Results::typed(instruction, masked_components(instruction.mask))?,
        })
    }

    fn sample(
        instruction: &Instruction,
        profile: &Profile,
        filtering: Filtering,
    ) -> Result<Self, Unsupported> {
        if matches!(instruction.dst.kind, Kind::Null(_)) {
            return Ok(Self::WarmUp);
        }
        if instruction.has(Flags::IMMEDIATE_OFFSET) && instruction.offset != 0 {
            return Err(Unsupported("an offset on `isam` without `.v`".to_owned()));
        }
        let mut arguments = Arguments {
            sources: Vec::new(),
            first: instruction.address(),
            next: 0,
        };
        let layout = arguments.take_all(instruction, filtering)?;
        let lanes = match instruction.opcode {
            Opcode::Samgp0 => QUAD_LEADERS,
            Opcode::Samgp1 => QUAD_LEADERS << 1,
            Opcode::Samgp2 => QUAD_LEADERS << 2,
            Opcode::Samgp3 => QUAD_LEADERS << 3,
            _ => ALL_LANES,
        };
        Ok(Self::Sample(Sample {
            filtering,
            arguments: arguments.sources,
            layout,
            lanes,
            binding: TextureBinding::of(instruction, profile)?,
            results: Results::typed(instruction, masked_components(instruction.mask))?,
        }))
    }
}

/// Walks along an instruction's two vectors of sources.
struct Arguments {
    sources: Vec<Source>,
    /// The vector in hand, and its next component.
    first: Operand,
    next: u8,
}

impl Arguments {
    fn take_all(
        &mut self,
        instruction: &Instruction,
        filtering: Filtering,
    ) -> Result<Layout, Unsupported> {
        let reading = if filtering == Filtering::Unfiltered {
            Reading::Signed
        } else {
            Reading::Float
        };
        let axes = if instruction.has(Flags::THREE_D) {
            3
        } else {
            2
        };
        let mut layout = Layout {
            axes: axes.into(),
            ..Layout::default()
        };

        self.take_if(true, axes, reading)?;
        layout.reference = self.take_if(instruction.has(Flags::SHADOW), 1, reading)?;
        layout.layer = self.take_if(instruction.has(Flags::ARRAY), 1, reading)?;
        layout.projector = self.take_if(instruction.has(Flags::PROJECT), 1, reading)?;
        layout.sample = self.take_if(instruction.opcode == Opcode::Isamm, 1, reading)?;
        self.next = self.next.max(FIRST_GRADIENT);
        layout.gradients = self.take_if(filtering == Filtering::ByGradients, 2 * axes, reading)?;

        self.first = instruction.data();
        self.next = 0;
        let has_level = matches!(
            instruction.opcode,
            Opcode::Samb | Opcode::Saml | Opcode::Isaml
        );
        layout.offsets = self.take_if(instruction.has(Flags::OFFSETS), axes, Reading::Signed)?;
        layout.level = self.take_if(has_level, 1, reading)?;
        layout.min_level = self.take_if(instruction.has(Flags::CLAMP), 1, Reading::Float)?;
        Ok(layout)
    }

    /// Takes the next `count` components if they are present, and returns the position of the
    /// first.
    fn take_if(
        &mut self,
        is_present: bool,
        count: u8,
        reading: Reading,
    ) -> Result<Option<usize>, Unsupported> {
        if !is_present {
            return Ok(None);
        }
        let position = self.sources.len();
        self.sources.extend(Source::vector(
            self.first,
            self.next..self.next + count,
            reading,
        )?);
        self.next += count;
        Ok(Some(position))
    }
}

impl TextureBinding {
    pub(super) fn of(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        let extension = Extension {
            source: Source::unsigned(Operand::A1)?,
            holds_sampler: profile.generation >= 7,
        };
        let resource = instruction.resource();
        let indices = if resource.is_none() {
            None
        } else {
            Some([
                Source::unsigned(resource)?,
                Source::unsigned(resource.advanced(1))?,
            ])
        };
        Ok(Self {
            set: instruction.descriptor_set,
            texture: instruction.texture.into(),
            sampler: instruction.sampler.into(),
            extension: instruction.has(Flags::A1).then_some(extension),
            indices,
            is_uniform: instruction.indexing != Indexing::NonUniform,
        })
    }
}

/// Lets one operand stand for another.
#[derive(Clone, Copy, Debug)]
pub enum Alias {
    /// `alias.tex`: where the next texture instruction names this register, it reads that operand.
    Argument { name: Cell, operand: Operand },
    /// `alias.rt`: this component of the colour targets has the same value for the whole draw.
    Output { component: usize, source: Source },
}

impl Alias {
    pub(super) fn of(instruction: &Instruction) -> Result<Self, Unsupported> {
        let operand = instruction.srcs[0];
        match (instruction.dst.kind, Cell::of(instruction.dst)) {
            (Kind::RenderTarget(component), _) if usize::from(component) < TARGET_COMPONENTS => {
                let reading = if instruction.ty.is_float() {
                    Reading::FloatBits
                } else {
                    Reading::Unsigned
                };
                Ok(Self::Output {
                    component: component.into(),
                    source: Source::new(operand, reading)?,
                })
            }
            (Kind::Gpr(_), Some(name)) => Ok(Self::Argument { name, operand }),
            _ => Err(Self::lacks_room(instruction.dst)),
        }
    }

    /// What is said of an alias that cannot be entered into its table.
    pub fn lacks_room(name: Operand) -> Unsupported {
        Unsupported(format!(
            "an alias for {name}, which its table has no room for"
        ))
    }
}
