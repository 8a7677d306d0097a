//! Attributes, varyings and system values.
//!
//! Whichever block first needs one, it is made in the first block and before any `kill`: all lanes
//! must pass the last varying fetch, which frees the varyings.

use rustc_hash::FxHashMap;
use shadersim::ir3::{Condition, Opcode, Operand, Type};
use shadersim_glsl::Stage;
use shadersim_glsl::ir::{Builtin, Storage};
use shadersim_glsl::program::Interpolation;

use super::Selector;
use super::operand::{Form, Source, convert, plain};
use crate::ir3::code::{Instr, Part, Reg};
use crate::ir3::interface::{GROUP_ID, Input};
use crate::link;
use crate::middle::Port;

#[derive(Default)]
pub struct Inputs {
    /// What the entry defines.
    arrivals: FxHashMap<(Input, u8), Part>,
    made: FxHashMap<(Port, u8, Form), (Reg, Form)>,
    locations: FxHashMap<(Port, u8), u32>,
    /// The place of the first block's first `kill`.
    first_kill: Option<usize>,
    /// What was needed too late to stand just before its first use.
    late: Vec<Instr>,
}

impl Selector<'_> {
    pub(super) fn note_kill(&mut self) {
        if self.block == 0 {
            self.inputs
                .first_kill
                .get_or_insert(self.code.blocks[0].body.len());
        }
    }

    pub(super) fn finish_inputs(&mut self) {
        let body = &mut self.code.blocks[0].body;
        let place = self.inputs.first_kill.unwrap_or(body.len());
        body.splice(place..place, self.inputs.late.drain(..));
        let mut entry = Instr::entry();
        entry.defs.extend(self.inputs.arrivals.values().copied());
        entry
            .defs
            .sort_unstable_by_key(|part| (part.operand, part.component));
        body.insert(0, entry);
    }

    /// One lane of an input, in `form` if that comes at no cost.
    pub(super) fn input(&mut self, port: Port, lane: u8, form: Form) -> (Reg, Form) {
        if let Some(&made) = self.inputs.made.get(&(port, lane, form)) {
            return made;
        }
        let start = self.code.blocks[self.block].body.len();
        // What this block has put in registers would not be there yet.
        let filled = std::mem::take(&mut self.filled);
        let made = match self.shader.variable(port.variable).storage {
            Storage::Builtin(builtin) => self.system_value(builtin, port, lane, form),
            _ if self.shader.stage == Stage::Fragment => self.varying(port, lane, form),
            _ => (self.arrival(Input::Attribute(port), lane), Form::Full),
        };
        self.filled = filled;
        if self.block > 0 || self.inputs.first_kill.is_some() {
            self.inputs
                .late
                .extend(self.code.blocks[self.block].body.drain(start..));
        }
        self.inputs.made.insert((port, lane, form), made);
        made
    }

    /// A register that the hardware fills.
    fn arrival(&mut self, input: Input, component: u8) -> Reg {
        let inputs = &mut self.interface.inputs;
        let operand = inputs
            .iter()
            .position(|&known| known == input)
            .unwrap_or_else(|| {
                inputs.push(input);
                inputs.len() - 1
            });
        for component in (0..input.fixed_components()).chain([component]) {
            self.inputs
                .arrivals
                .entry((input, component))
                .or_insert_with(|| Part {
                    reg: self.code.fresh(input == Input::Face),
                    operand: operand as u8,
                    component,
                });
        }
        self.inputs.arrivals[&(input, component)].reg
    }

    fn varying(&mut self, port: Port, lane: u8, form: Form) -> (Reg, Form) {
        let varyings = &mut self.interface.varyings;
        let location = Operand::immediate(
            *self
                .inputs
                .locations
                .entry((port, lane))
                .or_insert_with(|| {
                    varyings.push((port, lane));
                    varyings.len() as u32 - 1
                }),
        );
        let weights = match link::varying(self.program, port).map(|varying| varying.interpolation) {
            Some(Interpolation::Flat) => {
                let mut instr = Instr::of(Opcode::FlatB);
                instr.machine.srcs[..2].fill(location);
                return (self.define(instr, Form::Full), Form::Full);
            }
            Some(Interpolation::NoPerspective) => Input::LinearWeights,
            _ => Input::Weights,
        };
        let mut instr = Instr::of(Opcode::BaryF)
            .reading(1, [0, 1].map(|component| self.arrival(weights, component)));
        instr.machine.srcs[0] = location;
        let form = Form::float(form == Form::Half);
        (self.define(instr, form), form)
    }

    fn system_value(&mut self, builtin: Builtin, port: Port, lane: u8, form: Form) -> (Reg, Form) {
        let [width, height, _] = self.shader.local_size;
        let reg = match builtin {
            Builtin::VertexId => self.arrival(Input::VertexId, 0),
            Builtin::InstanceId => self.arrival(Input::InstanceId, 0),
            Builtin::FragCoord if lane >= 2 => self.arrival(Input::CoordZw, lane - 2),
            Builtin::FragCoord => {
                let integer = self.arrival(Input::CoordXy, lane);
                let sixteenths =
                    Source::Reg(self.define(convert(Type::U32, Type::F32, integer), Form::Full));
                let sources = [sixteenths, Source::Number(16f32.recip().to_bits())].map(plain);
                let instr = self.float_alu(Opcode::MulF, Form::Full, &sources);
                self.define(instr, Form::Full)
            }
            Builtin::FrontFacing => {
                let face = Source::Reg(self.arrival(Input::Face, 0));
                let mut instr =
                    self.integer_alu(Opcode::CmpsS, Form::Flag, [face, Source::Number(0)]);
                instr.machine.condition = Condition::Eq;
                return (self.define(instr, form), form);
            }
            Builtin::WorkGroupId => self.group_id(lane),
            Builtin::LocalInvocationId => self.arrival(Input::LocalId, lane),
            Builtin::GlobalInvocationId => {
                let group = self.group_id(lane);
                self.count_from(group, self.shader.local_size[usize::from(lane)], lane)
            }
            Builtin::LocalInvocationIndex => {
                let layer = self.arrival(Input::LocalId, 2);
                let row = self.count_from(layer, height, 1);
                self.count_from(row, width, 0)
            }
            // The driver makes the rasteriser put the point's coordinates in its location.
            _ => return self.varying(port, lane, form),
        };
        (reg, Form::Full)
    }

    fn group_id(&mut self, axis: u8) -> Reg {
        let reg = self.code.fresh(false);
        self.push(Instr::fill(reg, Operand::register(GROUP_ID + axis)));
        reg
    }

    /// `outer * size`, plus the local id along an axis.
    fn count_from(&mut self, outer: Reg, size: u32, axis: u8) -> Reg {
        let sources = [
            Source::Number(size),
            Source::Reg(outer),
            Source::Reg(self.arrival(Input::LocalId, axis)),
        ];
        let instr = self.ternary(Opcode::MadU24, Form::Full, sources.map(plain));
        self.define(instr, Form::Full)
    }
}
