//! The render state: sixteen words that say how a draw's fragments are shaded and merged.

use super::bits::Words;
use crate::Fault;
use crate::gpu::blend::{Blend, Combine, Equation, Factor, Operand, Operation};
use crate::gpu::depth::{AlphaTest, StencilOp, StencilTest};
use crate::gpu::fields;
use crate::machine::format::{Format, Numeric};
use crate::machine::{Compare, Memory};
use crate::pp::exec::Binding;
use crate::pp::semantics::fp16;
use crate::pp::{Interface, RENDER_STATE_WORDS};

/// What happens to a fragment around its shader.
#[derive(Clone, Copy, Debug)]
pub struct FragmentState {
    /// How its colour meets the stored one.
    pub combine: Combine,
    /// The components that are written, red lowest.
    pub color_mask: u8,
    /// Compares its alpha, in 8 bits, with a reference.
    pub alpha_test: AlphaTest,
    /// Its alpha is replaced by 1.
    pub alpha_to_one: bool,
    /// Compares its depth with the stored one.
    pub depth_compare: Compare,
    /// Whether it stores its depth.
    pub write_depth: bool,
    /// For front faces, then back faces.
    pub stencil: [Option<StencilTest>; 2],
    /// The factor of the depth's slope, and a constant in units of polygon offset.
    pub depth_offset: [f32; 2],
    /// Whether a triangle of negative area faces front.
    pub front_is_counter_clockwise: bool,
}

/// Every fragment replaces the colour, and nothing else.
impl Default for FragmentState {
    fn default() -> Self {
        Self {
            combine: Combine::Replace,
            color_mask: 0xf,
            alpha_test: AlphaTest {
                compare: Compare::Always,
                reference: 0,
            },
            alpha_to_one: false,
            depth_compare: Compare::Always,
            write_depth: false,
            stencil: [None; 2],
            depth_offset: [0.0; 2],
            front_is_counter_clockwise: true,
        }
    }
}

/// Where a vertex's varyings lie.
pub struct VaryingLayout {
    pub address: u32,
    pub stride: u32,
    /// Each varying's offset within the stride, and its format.
    pub varyings: Vec<(u32, Format)>,
}

pub struct RenderState(Words<RENDER_STATE_WORDS>);

impl RenderState {
    pub fn read(memory: &Memory, address: u32) -> Result<Self, Fault> {
        let words = Words::read(memory, address)?;
        fields::check("Mali render state", &words.0)?;
        Ok(Self(words))
    }

    pub fn interface(&self) -> Interface {
        Interface::from_render_state(&self.0.0)
    }

    pub fn shader_address(&self) -> u32 {
        self.0.0[9] & !0x1f
    }

    /// Whether the shader's result is a depth, and whether it is a stencil value.
    pub fn shader_writes(&self) -> (bool, bool) {
        (self.0.flag(3, 11), self.0.flag(3, 12))
    }

    pub fn fragment_state(&self) -> Result<FragmentState, Fault> {
        let words = &self.0;
        if words.field(8, 12, 4) != 0xf {
            return Err(Fault::unsupported("multisampling on the Mali-400"));
        }
        Ok(FragmentState {
            combine: self.combine()?,
            color_mask: words.field(2, 28, 4) as u8,
            alpha_test: AlphaTest {
                compare: Compare::from_bits(words.0[8]),
                reference: words.field(7, 16, 8) as u8,
            },
            alpha_to_one: words.flag(8, 8),
            depth_compare: Compare::from_bits(words.field(3, 1, 3)),
            write_depth: words.flag(3, 0),
            stencil: [0, 1].map(|face| self.stencil(face)),
            depth_offset: [
                words.signed(3, 16, 8) as f32 / 4.0,
                words.signed(3, 24, 8) as f32 / 2.0,
            ],
            front_is_counter_clockwise: words.flag(14, 12),
        })
    }

    fn stencil(&self, face: usize) -> Option<StencilTest> {
        use StencilOp::*;
        const OPS: [StencilOp; 8] = [
            Keep,
            Replace,
            Zero,
            Invert,
            IncrementWrap,
            DecrementWrap,
            IncrementClamp,
            DecrementClamp,
        ];
        let words = &self.0;
        let word = 5 + face;
        let [on_fail, on_depth_fail, on_pass] =
            [3, 6, 9].map(|bit| OPS[words.field(word, bit, 3) as usize]);
        let compare = Compare::from_bits(words.0[word]);
        let is_off = compare == Compare::Always && [on_depth_fail, on_pass] == [Keep; 2];
        (!is_off).then(|| StencilTest {
            compare,
            reference: words.field(word, 16, 8) as u8,
            compare_mask: words.field(word, 24, 8) as u8,
            write_mask: words.field(7, 8 * face, 8) as u8,
            on_fail,
            on_depth_fail,
            on_pass,
        })
    }

    fn combine(&self) -> Result<Combine, Fault> {
        const LOGIC_OP: u32 = 3;
        const OF_ALPHA: u32 = 1 << 4;
        let words = &self.0;
        if words.field(2, 0, 3) == LOGIC_OP {
            return Ok(Combine::Logic(words.field(2, 6, 4) as u8));
        }
        let color = equation(
            words.field(2, 0, 3),
            [6, 11].map(|bit| words.field(2, bit, 5)),
        )?;
        let alpha = equation(
            words.field(2, 3, 3),
            [16, 20].map(|bit| words.field(2, bit, 4) | OF_ALPHA),
        )?;
        let constant =
            [(1, 0), (0, 16), (0, 0), (1, 16)].map(|(word, bit)| words.unorm(word, bit, 8));
        let replace = Equation {
            operation: Operation::Add,
            source: Factor::ONE,
            destination: Factor::ZERO,
        };
        Ok(if [color, alpha] == [replace; 2] {
            Combine::Replace
        } else {
            Combine::Blend(Blend {
                color,
                alpha,
                constant,
            })
        })
    }

    pub fn varying_layout(&self) -> Result<VaryingLayout, Fault> {
        const VARYING_LIMIT: usize = 12;
        let words = &self.0;
        let stride = words.field(13, 0, 5) * 8;
        let mut layout = VaryingLayout {
            address: words.0[15] & !0xf,
            stride,
            varyings: Vec::new(),
        };
        // The types fill word 10 and run on in word 15.
        let types = Words([words.0[10], words.0[15]]);
        let mut offset = 0;
        for kind in (0..VARYING_LIMIT).map(|index| types.field(0, 3 * index, 3)) {
            // Lima gives a vec2 the room of a vec4. Whether the hardware would pack two is unknown.
            let (widths, room) = match kind {
                0 => ([32; 4], 16),
                1 => ([32, 32, 0, 0], 16),
                2 => ([16; 4], 8),
                3 => ([16, 16, 0, 0], 8),
                _ => return Err(Fault::unsupported(format!("the Mali varying type {kind}"))),
            };
            let format = Format::new(widths, Numeric::Float);
            if offset + format.size() as u32 > stride {
                break;
            }
            layout.varyings.push((offset, format));
            offset += room;
        }
        Ok(layout)
    }

    /// The table's size is rounded up, so it is read only as far as its buffer goes.
    pub fn uniforms(&self, memory: &Memory) -> Result<Vec<Option<[f32; 4]>>, Fault> {
        let count = u64::from(self.interface().uniforms.unwrap_or(0));
        if count == 0 {
            return Ok(Vec::new());
        }
        let address = memory.read_u32((self.0.0[11] & !0xf).into())?.into();
        let room = memory
            .buffer_at(address)
            .map_or(8, |buffer| buffer.address + buffer.size - address);
        let rows = memory
            .read(address, (count * 8).min(room) as usize)?
            .as_chunks::<8>()
            .0;
        let value = |row: &[u8; 8], lane: usize| {
            fp16::from_bits(u16::from_le_bytes([row[2 * lane], row[2 * lane + 1]]))
        };
        Ok(rows
            .iter()
            .map(|row| Some(std::array::from_fn(|lane| value(row, lane))))
            .collect())
    }

    pub fn textures(&self, memory: &Memory) -> Vec<Option<Result<Binding, Fault>>> {
        let table = u64::from(self.0.0[12] & !0xf);
        let read = |index: u32| {
            super::texture::read(memory, memory.read_u32(table + u64::from(index) * 4)?)
        };
        (0..self.interface().samplers.unwrap_or(0))
            .map(|index| read(index).transpose())
            .collect()
    }
}

fn equation(function: u32, [source, destination]: [u32; 2]) -> Result<Equation, Fault> {
    let source = factor(source)?;
    let destination = factor(destination)?;
    let operation = match function {
        0 => Operation::Subtract,
        1 => Operation::ReverseSubtract,
        2 => Operation::Add,
        // The hardware compares the blended sum with the destination, which is GL's rule for these
        // factors.
        4 if (source, destination) == (Factor::ONE, Factor::ZERO) => Operation::Min,
        5 if (source, destination) == (Factor::ONE, Factor::ZERO) => Operation::Max,
        _ => {
            return Err(Fault::unsupported(format!(
                "the Mali blend function {function} with these factors"
            )));
        }
    };
    Ok(Equation {
        operation,
        source,
        destination,
    })
}

/// Bits 0 to 2 say what it is made from, bit 3 subtracts that from one, and bit 4 takes its alpha.
fn factor(code: u32) -> Result<Factor, Fault> {
    use Operand::*;
    let choices = match code & 7 {
        0 => [Source, SourceAlpha],
        1 => [Destination, DestinationAlpha],
        2 => [Constant, ConstantAlpha],
        3 => [Zero; 2],
        4 => [SourceAlphaSaturate; 2],
        5 => [SecondSource, SecondSourceAlpha],
        _ => return Err(Fault::unsupported(format!("the Mali blend factor {code}"))),
    };
    let operand = choices[code as usize >> 4 & 1];
    Ok(if code & 8 == 0 {
        Factor::Of(operand)
    } else {
        Factor::OneMinus(operand)
    })
}
