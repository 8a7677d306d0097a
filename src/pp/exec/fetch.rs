//! The units that reach outside the registers: varyings, uniforms and the stack.

use smallvec::{SmallVec, smallvec};

use super::cell::{self, Cause, threads_where};
use super::pipeline::{Batch, Location};
use super::{Attribute, Resources, THREADS, Threads};
use crate::machine::observer::Direction;
use crate::pp::semantics::arithmetic::{self, Operand};
use crate::pp::semantics::{Argument, Meaning, StackStore, VaryingFetch, fp16, numbering};
use crate::pp::*;
use crate::rule::RuleId;
use crate::{Fault, Finding};

/// The result in which a unit prepares a value before it is merged into another.
pub(super) const SCRATCH: usize = 4;
/// No index reaches further than this, in either direction.
const OFFSET_LIMIT: f32 = 65536.0;

impl Batch<'_> {
    /// Runs the first two units, and returns how many passes the sampler needed.
    pub fn fetch_varying_and_texture(&mut self, meaning: &Meaning) -> Result<u32, Fault> {
        let mut coordinate = Mask::NONE;
        let mut exact = [[0.0; THREADS]; 3];
        if let Some(varying) = meaning.varying {
            self.compute_varying(varying);
            coordinate = varying.coordinate;
            for lane in coordinate.lanes().map(usize::from) {
                exact[lane] = self.core.results[lane].values;
                self.observe_operation(numbering::VARYING.start + lane);
                self.observe(
                    Direction::Write,
                    Location::Coordinate(lane as u8),
                    self.active,
                );
            }
            for lane in varying.dest.scalars() {
                let result = usize::from(lane.lane);
                arithmetic::round_all(&mut self.core.results[result].values);
                if lane.register.is_general() {
                    self.observe_operation(numbering::VARYING.start + result);
                    self.write(lane, result, self.writable);
                }
            }
        }
        match meaning.sampler {
            Some(sampler) => self.sample(sampler, coordinate, &exact),
            None => Ok(0),
        }
    }

    /// Leaves the lanes of the varying unit's value in the results.
    fn compute_varying(&mut self, varying: VaryingFetch) {
        let VaryingFetch {
            source, divisor, ..
        } = varying;
        let lanes = varying.lanes();
        self.observe_operations(numbering::VARYING);
        let offsets = match source {
            VaryingSource::Interpolated(address, _) => self.offsets(address.offset),
            _ => smallvec![],
        };
        for lane in lanes.lanes().chain(divisor).collect::<Mask>().lanes() {
            let result = usize::from(lane);
            match source {
                VaryingSource::Interpolated(address, _) => {
                    for &(offset, threads) in &offsets {
                        let component =
                            usize::try_from(component(address, offset, lane)).unwrap_or(usize::MAX);
                        self.interpolate(
                            Attribute::Varying(component),
                            if threads == !0 { result } else { SCRATCH },
                        );
                        if threads != !0 {
                            let (results, scratch) = self.core.results.split_at_mut(SCRATCH);
                            results[result].assign(&scratch[0], threads);
                        }
                    }
                }
                VaryingSource::Register(source, _) => {
                    let argument = Argument::of(source, lane);
                    if divisor == Some(lane) {
                        self.observe_operations(numbering::VARYING);
                    } else {
                        self.observe_operation(numbering::VARYING.start + result);
                    }
                    self.observe(
                        Direction::Read,
                        Location::Register(argument.scalar),
                        self.active,
                    );
                    let read = self.read(Cause::Register(argument.scalar));
                    let from = &self.core.registers[argument.scalar.number()];
                    let out = &mut self.core.results[result];
                    *out.start() = std::array::from_fn(|thread| {
                        Operand::new(&from.values, argument).at(thread)
                    });
                    out.inherit(from, self.active, read);
                }
                VaryingSource::FragCoord => self.interpolate(Attribute::FragCoord(lane), result),
                VaryingSource::PointCoord => {
                    self.interpolate(Attribute::PointCoord(lane % 2), result);
                }
                VaryingSource::FrontFacing => self.interpolate(Attribute::FrontFacing, result),
            }
        }
        if let Some(divisor) = divisor {
            let read = self.read(Cause::Input);
            let (results, scratch) = self.core.results.split_at_mut(SCRATCH);
            scratch[0].assign(&results[usize::from(divisor)], !0);
            for lane in lanes.lanes() {
                let out = &mut results[usize::from(lane)];
                for (value, divisor) in out.values.iter_mut().zip(&scratch[0].values) {
                    *value /= divisor;
                }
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

    /// The distinct values of an index register among the active threads, and the threads that have
    /// each. With no register, all threads have the offset 0.
    pub fn offsets(&mut self, register: Option<Scalar>) -> SmallVec<[(i32, Threads); 2]> {
        let Some(lane) = register else {
            return smallvec![(0, !0)];
        };
        self.require(lane, self.active, Cause::Register(lane), "an address");
        let offsets = self.core.registers[lane.number()]
            .values
            .map(|it| it.clamp(-OFFSET_LIMIT, OFFSET_LIMIT) as i32);
        let mut groups = SmallVec::new();
        let mut rest = self.active;
        while let Some(first) = cell::each(rest).next() {
            let threads = rest & threads_where(|thread| offsets[thread] == offsets[first]);
            groups.push((
                offsets[first],
                if threads == self.active { !0 } else { threads },
            ));
            rest &= !threads;
        }
        groups
    }

    #[inline(always)]
    pub fn load(&mut self, load: Load) {
        let address = load.address();
        self.observe_operations(numbering::LOAD);
        for (offset, threads) in self.offsets(address.offset) {
            for lane in 0..4 {
                let component = component(address, offset, lane);
                self.observe_operation(numbering::LOAD.start + usize::from(lane));
                let missing = self.read(Cause::Input);
                let unwritten = self.read(Cause::Temporary);
                let is_on_stack = self.is_on_stack(component);
                let out = &mut self.core.results[SCRATCH];
                match load {
                    Load::Uniform(_) => match uniform(self.resources, component) {
                        Some(value) => out.start().fill(value),
                        None => out.spoil(missing),
                    },
                    Load::Temporary(_) if !is_on_stack => out.spoil(missing),
                    Load::Temporary(_) => match self.core.stack.get(&component) {
                        Some(stored) => {
                            *out.start() = stored.values;
                            out.inherit(stored, self.active, unwritten);
                        }
                        None => out.spoil(unwritten),
                    },
                }
                if matches!(load, Load::Temporary(_)) {
                    self.observe(Direction::Read, Location::Temporary(component), threads);
                }
                self.write(Register::UNIFORM.lane(lane), SCRATCH, threads);
            }
        }
    }

    pub fn store(&mut self, store: StackStore) {
        let StackStore {
            address,
            first: from,
        } = store;
        self.observe_operations(numbering::STORE);
        for (offset, threads) in self.offsets(address.offset) {
            for lane in 0..address.width as u8 {
                let component = component(address, offset, lane);
                let source = from.register.lane(from.lane + lane);
                self.observe_operation(numbering::STORE.start + usize::from(lane));
                if !self.is_on_stack(component) {
                    let index = self.index;
                    let when = self.occurrence(threads & self.active);
                    self.record.note(index, RuleId::StackRange, || {
                        let message = format!(
                            "a thread stored temporary {}, outside its stack",
                            component.div_euclid(4)
                        );
                        Finding {
                            occurrence: Some(when),
                            ..Finding::new(RuleId::StackRange, index, message)
                        }
                    });
                    continue;
                }
                self.observe(Direction::Read, Location::Register(source), threads);
                let read = self.read(Cause::Register(source));
                let source = &self.core.registers[source.number()];
                let value = &mut self.core.results[SCRATCH];
                *value.start() = source.values;
                value.inherit(source, self.active, read);
                self.core
                    .stack
                    .entry(component)
                    .or_default()
                    .assign(value, threads & self.writable);
                self.observe(Direction::Write, Location::Temporary(component), threads);
            }
        }
    }

    fn is_on_stack(&self, component: i32) -> bool {
        let depth = self
            .shader
            .interface
            .stack
            .map_or(i64::from(i16::MIN), |size| -i64::from(size));
        (depth..0).contains(&component.div_euclid(4).into())
    }
}

/// A component of the uniforms, counted four to a vec4, if the draw supplies it.
#[inline(always)]
pub(super) fn uniform(resources: Resources, component: i32) -> Option<f32> {
    let component = usize::try_from(component).ok()?;
    let row = (*resources.uniforms.get(component / 4)?)?;
    Some(fp16::round(row[component % 4]))
}

pub(super) fn component(address: Address, offset: i32, lane: u8) -> i32 {
    address.component(lane) + offset * address.width as i32
}
