//! The units that reach outside the registers: varyings, uniforms and the stack.

use smallvec::{SmallVec, smallvec};

use super::alu::{self, Operand};
use super::cell::{self, Cause, threads_where};
use super::pipeline::Batch;
use super::{Attribute, THREADS, Threads, fp16};
use crate::pp::*;
use crate::{Fault, Finding, Severity};

/// The result in which a unit prepares a value before it is merged into another.
pub(super) const SCRATCH: usize = 4;
/// No index reaches further than this, in either direction.
const OFFSET_LIMIT: f32 = 65536.0;

impl Batch<'_> {
    /// Runs the first two units, and returns how many passes the sampler needed.
    pub fn fetch_varying_and_texture(&mut self, instruction: &Instruction) -> Result<u32, Fault> {
        let coordinate = match (instruction.varying, instruction.sampler) {
            (Some(varying), Some(_)) => varying.coordinate_lanes(),
            _ => Mask::NONE,
        };
        let mut exact = [[0.0; THREADS]; 3];
        if let Some(varying) = instruction.varying {
            let dest = if varying.dest.register == Register::DISCARD { Dest::NONE } else { varying.dest };
            self.compute_varying(varying.source, Mask(dest.mask.0 | coordinate.0));
            // The sampler gets the coordinate before it is rounded to fp16.
            coordinate.lanes().map(usize::from).for_each(|lane| exact[lane] = self.core.results[lane].values);
            dest.mask.lanes().for_each(|lane| alu::round_all(&mut self.core.results[usize::from(lane)].values));
            self.write_vector(dest);
        }
        instruction.sampler.map_or(Ok(0), |sampler| self.sample(sampler, coordinate, &exact))
    }

    /// Leaves some lanes of the varying unit's value in the results.
    fn compute_varying(&mut self, source: VaryingSource, lanes: Mask) {
        let divisor = match source {
            VaryingSource::Interpolated(_, projection) | VaryingSource::Register(_, projection) => match projection {
                Projection::DivideByZ => Some(2),
                Projection::DivideByW => Some(3),
                _ => None,
            },
            _ => None,
        };
        let offsets = match source {
            VaryingSource::Interpolated(address, _) => self.offsets(address.offset),
            _ => smallvec![],
        };
        for lane in lanes.lanes().chain(divisor).collect::<Mask>().lanes() {
            let result = usize::from(lane);
            match source {
                VaryingSource::Interpolated(address, _) => {
                    for &(offset, threads) in &offsets {
                        let component = usize::try_from(component(address, offset, lane)).unwrap_or(usize::MAX);
                        self.interpolate(Attribute::Varying(component), if threads == !0 { result } else { SCRATCH });
                        if threads != !0 {
                            let (results, scratch) = self.core.results.split_at_mut(SCRATCH);
                            results[result].assign(&scratch[0], threads);
                        }
                    }
                }
                VaryingSource::Register(source, _) => {
                    let read = self.read(Cause::Register(source.scalar(lane)));
                    let (from, out) =
                        (&self.core.registers[source.scalar(lane).number()], &mut self.core.results[result]);
                    *out.start() = std::array::from_fn(|thread| Operand::new(&from.values, source).at(thread));
                    out.inherit(from, self.active, read);
                }
                VaryingSource::FragCoord => self.interpolate(Attribute::FragCoord(lane), result),
                VaryingSource::PointCoord => self.interpolate(Attribute::PointCoord(lane % 2), result),
                VaryingSource::FrontFacing => self.interpolate(Attribute::FrontFacing, result),
            }
        }
        if let Some(divisor) = divisor {
            let read = self.read(Cause::Input);
            let (results, scratch) = self.core.results.split_at_mut(SCRATCH);
            scratch[0].assign(&results[usize::from(divisor)], !0);
            for lane in lanes.lanes() {
                let out = &mut results[usize::from(lane)];
                out.values.iter_mut().zip(&scratch[0].values).for_each(|(value, divisor)| *value /= divisor);
                out.inherit(&scratch[0], self.active, read);
            }
        }
    }

    fn interpolate(&mut self, attribute: Attribute, result: usize) {
        let read = self.read(Cause::Input);
        let out = &mut self.core.results[result];
        if !self.fragments.interpolate(attribute, out.start()) {
            out.spoil(read);
        }
    }

    /// The distinct values of an index register among the active threads, and the threads that have each.
    /// With no register, all threads have the offset 0.
    pub fn offsets(&mut self, register: Option<Scalar>) -> SmallVec<[(i32, Threads); 2]> {
        let Some(lane) = register else { return smallvec![(0, !0)] };
        self.require(lane, self.active, Cause::Register(lane), "an address");
        let offsets = self.core.registers[lane.number()].values.map(|it| it.clamp(-OFFSET_LIMIT, OFFSET_LIMIT) as i32);
        let (mut groups, mut rest) = (SmallVec::new(), self.active);
        while let Some(first) = cell::each(rest).next() {
            let threads = rest & threads_where(|thread| offsets[thread] == offsets[first]);
            groups.push((offsets[first], if threads == self.active { !0 } else { threads }));
            rest &= !threads;
        }
        groups
    }

    #[inline(always)]
    pub fn load(&mut self, load: Load) {
        let address = load.address();
        for (offset, threads) in self.offsets(address.offset) {
            for lane in 0..4 {
                let component = component(address, offset, lane);
                let (missing, unwritten) = (self.read(Cause::Input), self.read(Cause::Temporary));
                let is_on_stack = self.is_on_stack(component);
                let out = &mut self.core.results[SCRATCH];
                match load {
                    Load::Uniform(_) => {
                        let row = usize::try_from(component.div_euclid(4)).ok();
                        match row.and_then(|row| *self.resources.uniforms.get(row)?) {
                            Some(row) => out.start().fill(fp16::round(row[component.rem_euclid(4) as usize])),
                            None => out.spoil(missing),
                        }
                    }
                    Load::Temporary(_) if !is_on_stack => out.spoil(missing),
                    Load::Temporary(_) => match self.core.stack.get(&component) {
                        Some(stored) => {
                            *out.start() = stored.values;
                            out.inherit(stored, self.active, unwritten);
                        }
                        None => out.spoil(unwritten),
                    },
                }
                self.core.registers[Register::UNIFORM.lane(lane).number()].assign(out, threads);
            }
        }
    }

    pub fn store(&mut self, address: Address, from: Scalar) {
        for (offset, threads) in self.offsets(address.offset) {
            for lane in 0..address.width as u8 {
                let (component, source) = (component(address, offset, lane), from.register.lane(from.lane + lane));
                if !self.is_on_stack(component) {
                    let (index, when) = (self.index, self.occurrence(threads & self.active));
                    self.record.note(index, "stack-range", || {
                        let message =
                            format!("a thread stored temporary {}, outside its stack", component.div_euclid(4));
                        Finding {
                            occurrence: Some(when),
                            ..Finding::new("stack-range", Severity::Error, index, message)
                        }
                    });
                    continue;
                }
                let read = self.read(Cause::Register(source));
                let (source, value) = (&self.core.registers[source.number()], &mut self.core.results[SCRATCH]);
                *value.start() = source.values;
                value.inherit(source, self.active, read);
                self.core.stack.entry(component).or_default().assign(value, threads & self.writable);
            }
        }
    }

    fn is_on_stack(&self, component: i32) -> bool {
        let depth = self.shader.interface.stack.map_or(i64::from(i16::MIN), |size| -i64::from(size));
        (depth..0).contains(&component.div_euclid(4).into())
    }
}

fn component(address: Address, offset: i32, lane: u8) -> i32 {
    address.component(lane) + offset * address.width as i32
}
