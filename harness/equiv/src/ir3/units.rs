//! Varyings, textures, and the instructions whose lanes read each other.

use shadersim::Stage;
use shadersim::ir3::semantics::arithmetic::Resize;
use shadersim::ir3::semantics::cross_lane::{CrossLane, Exchange};
use shadersim::ir3::semantics::lanes::LaneMask;
use shadersim::ir3::semantics::source::{Place, Results, Source, Target};
use shadersim::ir3::semantics::texture::{TextureAccess, TextureBinding};
use shadersim::ir3::semantics::varying::VaryingFetch;
use shadersim::ir3::{Flags, Instruction, Operand, Rounding};

use super::Issue;
use super::arithmetic::resized;
use crate::neighbours::Sources;
use crate::outcome::Gap;
use crate::term::{Op, Term};

/// The flags that change no value, or whose effect is followed elsewhere.
const INCIDENTAL: Flags = Flags::SY
    .union(Flags::SS)
    .union(Flags::JP)
    .union(Flags::UL)
    .union(Flags::EQ)
    .union(Flags::UNIFORM);

impl Issue<'_, '_> {
    /// One result of this instruction, as a function of some values.
    pub fn unit(&mut self, result: u8, uniform: bool, arguments: &[Term]) -> Term {
        let instruction = self.instruction;
        let shape = Instruction {
            flags: instruction.flags - INCIDENTAL,
            dst: Operand::NONE,
            srcs: [Operand::NONE; 4],
            nops: 0,
            mask: 0,
            ..*instruction
        };
        let (shape, _) = self.machine.shapes.borrow_mut().insert_full(shape);
        let op = Op::Unit {
            shape: shape as u32,
            result,
            uniform,
        };
        self.terms.make(op, arguments)
    }

    /// Writes the components of a vector that is a function of some values.
    pub fn commit(
        &mut self,
        results: &Results,
        uniform: bool,
        arguments: &[Term],
    ) -> Result<(), Gap> {
        for destination in &results.destinations {
            let value = self.unit(destination.component, uniform, arguments);
            self.write_result(results, destination.target, value)?;
        }
        Ok(())
    }

    fn write_result(&mut self, results: &Results, target: Target, value: Term) -> Result<(), Gap> {
        let resize = if results.narrows {
            Resize::Narrow(Rounding::Even)
        } else {
            Resize::Keep
        };
        let value = resized(self.terms, resize, value);
        self.write(target, value)
    }

    pub fn fetch_all<'s>(
        &mut self,
        sources: impl IntoIterator<Item = &'s Source>,
        arguments: &mut Vec<Term>,
    ) -> Result<(), Gap> {
        for source in sources {
            arguments.push(self.fetch(source)?);
        }
        Ok(())
    }

    /// The index of a descriptor, which with `is_uniform` is the first lane's.
    pub fn fetch_index(&mut self, source: &Source, is_uniform: bool) -> Result<Term, Gap> {
        let index = self.fetch(source)?;
        Ok(if is_uniform {
            self.of_first_lane(index)
        } else {
            index
        })
    }

    pub fn fetch_binding(
        &mut self,
        binding: &TextureBinding,
        arguments: &mut Vec<Term>,
    ) -> Result<(), Gap> {
        if let Some(extension) = &binding.extension {
            arguments.push(self.fetch_index(&extension.source, true)?);
        }
        for source in binding.indices.iter().flatten() {
            arguments.push(self.fetch_index(source, binding.is_uniform)?);
        }
        Ok(())
    }

    pub fn are_uniform(&self, values: &[Term]) -> bool {
        values.iter().all(|&value| self.terms.is_uniform(value))
    }

    pub fn fetch_varyings(&mut self, fetch: &VaryingFetch) -> Result<(), Gap> {
        for step in &fetch.steps {
            let mut weights = Vec::new();
            self.fetch_all(step.weights.iter().flatten(), &mut weights)?;
            let mut value = self.terms.make(Op::Varying(step.location), &weights);
            if step.narrows {
                value = resized(self.terms, Resize::Narrow(Rounding::Zero), value);
            }
            self.write(step.target, value)?;
        }
        Ok(())
    }

    /// Leaves out the lanes that are not in a mask, which is the same for every quad.
    fn restrict_to(&mut self, lanes: LaneMask) {
        let [top_left, top_right, bottom_left, bottom_right] =
            [0, 1, 2, 3].map(|lane| [Term::FALSE, Term::TRUE][(lanes >> lane & 1) as usize]);
        if lanes & 0b1111 == 0b1111 {
            return;
        }
        let terms = &mut *self.terms;
        let [is_right, is_bottom] = [0, 1].map(|bit| {
            let bit = terms.make(Op::LaneBit(bit), &[]);
            terms.holds(bit)
        });
        let top = terms.if_else(is_right, top_right, top_left);
        let bottom = terms.if_else(is_right, bottom_right, bottom_left);
        let chosen = terms.if_else(is_bottom, bottom, top);
        self.lanes = terms.and(self.lanes, chosen);
    }

    /// Notes that a result takes some sources from the whole quad. Returns its name.
    fn read_across_quad<'s>(
        &mut self,
        result: Term,
        sources: impl IntoIterator<Item = &'s Source>,
    ) -> Result<Term, Gap> {
        let mut registers = Sources::new();
        for source in sources {
            if let Place::Register(cell) = self.unaliased(source)?.place
                && !cell.is_uniform()
            {
                registers.push((self.machine.slot(cell), self.value_of(cell)));
            }
        }
        Ok(self
            .neighbours
            .note(self.terms, self.walk, self.lanes, result, registers))
    }

    pub fn access_texture(&mut self, access: &TextureAccess) -> Result<(), Gap> {
        let mut arguments = Vec::new();
        match access {
            TextureAccess::WarmUp => Ok(()),
            TextureAccess::Sample(sample) => {
                self.restrict_to(sample.lanes);
                self.fetch_all(&sample.arguments, &mut arguments)?;
                self.fetch_binding(&sample.binding, &mut arguments)?;
                let uniform = self.are_uniform(&arguments);
                let has_quads = matches!(
                    self.machine.shader.stage,
                    None | Some(Stage::Fragment | Stage::Compute)
                );
                if sample.filtering.differentiates() && has_quads {
                    arguments.push(self.walk.mask(self.terms, self.lanes));
                    let layout = sample.layout;
                    let coordinates = (0..layout.axes).chain(layout.projector);
                    let coordinates = coordinates.map(|position| &sample.arguments[position]);
                    let first = self.unit(0, uniform, &arguments);
                    let own = self.read_across_quad(first, coordinates)?;
                    arguments.extend((own != first).then_some(own));
                }
                self.commit(&sample.results, uniform, &arguments)
            }
            TextureAccess::Query {
                argument,
                binding,
                results,
                ..
            } => {
                self.fetch_all(argument, &mut arguments)?;
                self.fetch_binding(binding, &mut arguments)?;
                self.commit(results, self.are_uniform(&arguments), &arguments)
            }
        }
    }

    pub fn exchange(&mut self, cross_lane: &CrossLane) -> Result<(), Gap> {
        let results = &cross_lane.results;
        let mut common = Vec::new();
        match &cross_lane.exchange {
            Exchange::Derivative { .. } | Exchange::QuadSwap(_) => {
                common.push(self.walk.mask(self.terms, self.lanes));
            }
            Exchange::QuadBroadcast(lane) => {
                common.push(self.walk.mask(self.terms, self.lanes));
                common.push(self.fetch(lane)?);
            }
            Exchange::Shuffle(_, distance) => {
                common.push(self.subgroup());
                common.push(self.fetch_index(distance, true)?);
            }
            Exchange::BroadcastActive { .. } => {
                common.push(self.subgroup());
                // Only some lanes get a result.
                for destination in &results.destinations {
                    let Target::Register(cell) = destination.target else {
                        return Err(Gap::unknown("`brcst.active` to no plain register"));
                    };
                    common.push(self.value_of(cell));
                }
            }
            Exchange::LaneNumber => common.push(self.terms.bits(self.machine.wave_size())),
            Exchange::LiveLanes => {
                let mask = self.subgroup();
                return self.commit(results, true, &[mask]);
            }
        }
        let mut sources = Vec::new();
        self.fetch_all(&cross_lane.sources, &mut sources)?;
        let mut values = Vec::new();
        for position in 0..results.destinations.len() {
            let arguments = Vec::from_iter(common.iter().chain(sources.get(position)).copied());
            let mut value = self.unit(0, false, &arguments);
            if let Exchange::Derivative { .. }
            | Exchange::QuadSwap(_)
            | Exchange::QuadBroadcast(_) = cross_lane.exchange
            {
                value = self.read_across_quad(value, cross_lane.sources.get(position))?;
            }
            values.push(value);
        }
        if let Exchange::Derivative { lanes, .. } = cross_lane.exchange {
            self.restrict_to(lanes);
        }
        for (destination, value) in results.destinations.iter().zip(values) {
            self.write_result(results, destination.target, value)?;
        }
        Ok(())
    }
}
