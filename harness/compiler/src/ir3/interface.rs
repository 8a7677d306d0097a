//! What a shader exchanges with the hardware around it.

use shadersim::ir3::exec::Component;

use super::code::Instr;
use crate::middle::Port;

/// Something that is in registers at the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Attribute(Port),
    VertexId,
    InstanceId,
    /// The pair from which `bary.f` interpolates, with perspective or without.
    Weights,
    LinearWeights,
    /// Integers, in sixteenths of a pixel.
    CoordXy,
    CoordZw,
    /// A half that is 0 for a front face.
    Face,
    LocalId,
}

impl Input {
    /// The components that the hardware writes whether they are needed or not.
    pub fn fixed_components(self) -> u8 {
        match self {
            Self::Attribute(_) => 0,
            Self::VertexId | Self::InstanceId | Self::Face => 1,
            Self::Weights | Self::LinearWeights | Self::CoordXy | Self::CoordZw => 2,
            Self::LocalId => 3,
        }
    }
}

/// `r48.x`, the first of three shared registers that hold the work group's id.
pub const GROUP_ID: u8 = 48 * 4;

/// The registers of an input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// Component k is in this one plus k.
    pub first: Component,
    pub mask: u8,
}

impl Registers {
    /// Those of one operand of an allocated entry or `end`.
    pub fn of(instr: &Instr, operand: u8) -> Self {
        let none = Self {
            first: Component::full(0),
            mask: 0,
        };
        instr
            .parts()
            .filter(|part| part.operand == operand)
            .fold(none, |found, part| Self {
                first: Component {
                    number: (part.reg.number as u8).saturating_sub(part.component),
                    half: part.reg.half,
                },
                mask: found.mask | 1 << part.component,
            })
    }

    /// The register of a component, if it is in use.
    pub fn component(self, lane: u8) -> Option<Component> {
        (self.mask >> lane & 1 != 0).then(|| Component {
            number: self.first.number + lane,
            ..self.first
        })
    }
}

/// What selection has found a shader to need.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// By operand of the entry.
    pub inputs: Vec<Input>,
    /// By operand of `end`.
    pub outputs: Vec<Port>,
    /// By location: the lane of an input of the fragment shader.
    pub varyings: Vec<(Port, u8)>,
    /// Whether it takes derivatives.
    pub needs_helpers: bool,
    pub shared_bytes: u32,
}

/// The descriptors. Block i and sampler i of the program have the index i.
pub mod descriptor {
    use shadersim_glsl::Program;

    /// The uniform buffer that holds all slots.
    pub fn slots(program: &Program) -> u32 {
        program.blocks.len() as u32
    }

    /// Images share a table with storage buffers.
    pub fn image(program: &Program, image: u32) -> u32 {
        program.blocks.len() as u32 + image
    }
}
