//! Category 5: samples, texture queries and derivatives.

use shadersim::ir3::{Flags, Indexing, Opcode, Type};
use shadersim_glsl::ir::{Scalar, UnaryOp};
use shadersim_glsl::program::Target;
use smallvec::SmallVec;

use super::Selector;
use super::operand::{Form, Source};
use crate::ir3::code::{DESTINATION, Instr, Part, Reg};
use crate::middle::{Access, Level, Node, Op, SampleArgs, Src, Value};

/// The samplers that an instruction can name directly.
const NAMED_SAMPLERS: u32 = 16;
/// Gradients start at this component of the first source at the earliest.
const FIRST_GRADIENT: usize = 4;
/// Where `getsize` puts the number of layers, and `getinfo` that of levels.
const LAYERS: u8 = 3;
const LEVELS: u8 = 2;

pub type Vector = SmallVec<[Reg; 4]>;

/// The type in which a texture or an image gives texels.
pub fn texel_type(scalar: Scalar, form: Form) -> Type {
    match scalar {
        Scalar::Float => form.float_type(),
        Scalar::Int => Type::S32,
        Scalar::Uint | Scalar::Bool => Type::U32,
    }
}

impl Selector<'_> {
    pub(super) fn texture(&mut self, value: Value, node: &Node) {
        let mut form = self.form_of(node);
        let mut components = [0, 1, 2, 3];
        let mut instr = match node.op {
            Op::Sample(access) => self.sample(access, SampleArgs::of(node)),
            Op::TextureSize(sampler) => {
                if self.program.samplers[sampler as usize].ty.target.is_array() {
                    components[usize::from(node.ty.lanes - 1)] = LAYERS;
                }
                let instr = Instr::of(Opcode::Getsize)
                    .reading(0, [self.register(node.args[1], Form::Full)]);
                self.name_texture(instr, sampler, node.args[0])
            }
            Op::TextureLevels(sampler) => {
                components[0] = LEVELS;
                self.name_texture(Instr::of(Opcode::Getinfo), sampler, node.args[0])
            }
            op => {
                self.interface.needs_helpers = true;
                form = Form::Full;
                let is_x = matches!(op, Op::Unary(UnaryOp::DerivativeX, _));
                Instr::of(if is_x { Opcode::Dsx } else { Opcode::Dsy })
                    .reading(0, [self.register(node.args[0], form)])
            }
        };
        instr.machine.ty = texel_type(node.ty.scalar, form);
        for lane in (0..4).filter(|lane| self.live[value.index()] >> lane & 1 != 0) {
            let reg = self.code.fresh(form.is_half());
            self.results[value.index()][lane] = Some((reg, form));
            instr.defs.push(Part {
                reg,
                operand: DESTINATION,
                component: components[lane],
            });
            instr.machine.mask |= 1 << components[lane];
        }
        self.push(instr);
    }

    /// The lanes of `src`, at full width.
    pub(super) fn vector(&mut self, src: Src) -> Vector {
        (0..src.lanes())
            .map(|lane| self.own_register(src.pick([lane]), Form::Full))
            .collect()
    }

    /// The same with at least two lanes: the sampler sees a 1D texture as one row of a 2D one.
    fn planar(&mut self, src: Src, filler: u32) -> Vector {
        let mut vector = self.vector(src);
        if vector.len() == 1 {
            vector.push(self.number(filler, Form::Full));
        }
        vector
    }

    fn sample(&mut self, access: Access, args: SampleArgs) -> Instr {
        let target = self.program.samplers[access.sampler as usize].ty.target;
        let mut instr = Instr::of(match access.level {
            Level::Implicit => Opcode::Sam,
            Level::Bias => Opcode::Samb,
            Level::Explicit => Opcode::Saml,
            Level::Gradient => Opcode::Samgq,
            Level::Fetch => Opcode::Isaml,
            Level::Gather(component) => [
                Opcode::Gather4r,
                Opcode::Gather4g,
                Opcode::Gather4b,
                Opcode::Gather4a,
            ][usize::from(component % 4)],
        });
        self.interface.needs_helpers |= matches!(access.level, Level::Implicit | Level::Bias);
        let flags = &mut instr.machine.flags;
        flags.set(Flags::THREE_D, matches!(target, Target::D3 | Target::Cube));
        flags.set(Flags::ARRAY, target.is_array());
        flags.set(Flags::SHADOW, access.compared);
        flags.set(Flags::OFFSETS, access.offset);

        let middle_of_row = if access.level == Level::Fetch {
            0
        } else {
            0.5f32.to_bits()
        };
        let mut first = self.planar(args.coordinate.pick(0..target.dimensions()), middle_of_row);
        let layer = target
            .is_array()
            .then(|| args.coordinate.pick([target.dimensions()]));
        for extra in access
            .compared
            .then_some(args.compare)
            .into_iter()
            .chain(layer)
        {
            first.extend(self.vector(extra));
        }
        let mut second = if access.offset {
            self.planar(args.offset, 0)
        } else {
            Vector::new()
        };
        match access.level {
            Level::Bias | Level::Explicit | Level::Fetch => second.extend(self.vector(args.level)),
            Level::Gradient => {
                while first.len() < FIRST_GRADIENT {
                    first.push(self.number(0, Form::Full));
                }
                first.extend(
                    [args.level, args.gradient_y]
                        .into_iter()
                        .flat_map(|slope| self.planar(slope, 0)),
                );
            }
            Level::Implicit | Level::Gather(_) => {}
        }
        self.name_texture(
            instr.reading(0, first).reading(1, second),
            access.sampler,
            args.index,
        )
    }

    /// Texture and sampler always have the same number.
    fn name_texture(&mut self, mut instr: Instr, first: u32, index: Src) -> Instr {
        let known = self
            .function
            .splat_bits(index)
            .map(|index| first.wrapping_add(index));
        if let Some(number) = known.filter(|&number| number < NAMED_SAMPLERS) {
            instr.machine.texture = number as u8;
            if !matches!(instr.machine.opcode, Opcode::Getsize | Opcode::Getinfo) {
                instr.machine.sampler = number as u8;
            }
            return instr;
        }
        instr.machine.indexing = Indexing::NonUniform;
        let sources = [self.integer(index), Source::Number(first)];
        let pair = [(); 2].map(|()| {
            let sum = self.integer_alu(Opcode::AddU, Form::Full, sources);
            self.define(sum, Form::Flag)
        });
        instr.reading(2, pair)
    }
}
