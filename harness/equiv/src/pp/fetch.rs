//! The units that reach outside the registers: varyings, textures, uniforms and the stack.

use shadersim::pp::semantics::{Argument, StackStore, VaryingFetch};
use shadersim::pp::{Address, Load, Lod, Register, Sampler, VaryingSource};
use shadersim::storage::Storage;

use super::Issue;
use crate::neighbours::Sources;
use crate::outcome::Gap;
use crate::term::{Arguments, Op, Table, Term};

/// The most temporaries that an index is followed through.
const MOST_INDEXED_TEMPORARIES: u32 = 256;

/// An index, and each value of it that reaches the stack, with the component that it reaches.
type Reach = (Term, Vec<(i64, Storage)>);

/// What the varying unit hands to the sampler.
#[derive(Default)]
pub struct Coordinate {
    /// The number and the value of each lane.
    values: Vec<Term>,
    /// The lanes of registers that it is made from, and what they held.
    sources: Sources,
}

impl Issue<'_, '_> {
    pub fn fetch_varying(&mut self, fetch: VaryingFetch) -> Coordinate {
        let divisor = fetch
            .divisor
            .map(|lane| self.varying_lane(fetch.source, lane));
        let mut values = [Term::UNDEFINED; 4];
        for lane in fetch.lanes().lanes() {
            let value = self.varying_lane(fetch.source, lane);
            values[usize::from(lane)] = match divisor {
                Some(divisor) => self.terms.make(Op::Project, &[value, divisor]),
                None => value,
            };
        }
        let mut sources = Sources::new();
        if let VaryingSource::Register(source, _) = fetch.source {
            for lane in fetch.coordinate.lanes().chain(fetch.divisor) {
                sources.push(self.source(Argument::of(source, lane).scalar));
            }
        }
        let is_rounded = divisor.is_none() && matches!(fetch.source, VaryingSource::Register(..));
        for lane in fetch.dest.scalars().filter(|it| it.register.is_general()) {
            let mut value = values[usize::from(lane.lane)];
            if !is_rounded {
                value = self.terms.make(Op::Round, &[value]);
            }
            self.write(Storage::Lane(lane), value);
        }
        // What the varying unit does for a cube map is no part of the meaning, but may matter.
        let mut coordinate = vec![self.terms.bits(fetch.source.is_for_cube().into())];
        for lane in fetch.coordinate.lanes() {
            let value = values[usize::from(lane)];
            self.journal
                .write(self.index, Some(Storage::Coordinate(lane)), value);
            coordinate.extend([self.terms.bits(lane.into()), value]);
        }
        Coordinate {
            values: coordinate,
            sources,
        }
    }

    fn varying_lane(&mut self, source: VaryingSource, lane: u8) -> Term {
        let (table, component) = match source {
            VaryingSource::Register(source, _) => return self.argument(Argument::of(source, lane)),
            VaryingSource::Interpolated(address, _) => {
                return self.fetch(Table::Varyings, address, lane);
            }
            VaryingSource::FragCoord => (Table::FragCoord, lane),
            VaryingSource::PointCoord => (Table::PointCoord, lane % 2),
            VaryingSource::FrontFacing => (Table::FrontFacing, 0),
        };
        let op = Op::Fetch {
            table,
            component: component.into(),
            stride: 0,
        };
        self.terms.make(op, &[])
    }

    fn fetch(&mut self, table: Table, address: Address, lane: u8) -> Term {
        let index = Arguments::from_iter(address.offset.map(|register| self.read(register)));
        let op = Op::Fetch {
            table,
            component: address.component(lane),
            stride: address.offset.map_or(0, |_| address.width as u8),
        };
        self.terms.make(op, &index)
    }

    pub fn sample(&mut self, sampler: Sampler, coordinate: Coordinate) {
        let is_explicit = matches!(sampler.lod, Lod::Explicit(_));
        let mut arguments = vec![self.terms.make(Op::Tuple, &coordinate.values)];
        for register in [sampler.lod.scalar(), sampler.offset] {
            let value = Arguments::from_iter(register.map(|register| self.read(register)));
            arguments.push(self.terms.make(Op::Tuple, &value));
        }
        let texel = |lane| Op::Texel {
            sampler: sampler.index,
            cube: sampler.cube,
            is_explicit,
            lane,
        };
        if !is_explicit {
            arguments.push(self.walk.mask(self.terms, self.guard));
            let first = self.terms.make(texel(0), &arguments);
            let own = self.read_across_quad(first, coordinate.sources);
            arguments.extend((own != first).then_some(own));
        }
        for lane in 0..4 {
            let value = self.terms.make(texel(lane), &arguments);
            self.write(Storage::Lane(Register::TEXTURE.lane(lane)), value);
        }
    }

    pub fn load(&mut self, load: Load) -> Result<(), Gap> {
        for lane in 0..4 {
            let value = match load {
                Load::Uniform(address) => self.fetch(Table::Uniforms, address, lane),
                Load::Temporary(address) => self.load_temporary(address, lane)?,
            };
            self.write(Storage::Lane(Register::UNIFORM.lane(lane)), value);
        }
        Ok(())
    }

    fn is_on_stack(&self, component: i32) -> bool {
        let size = self.machine.shader.interface.stack;
        let depth = size.map_or(i64::from(i16::MIN), |size| -i64::from(size));
        (depth..0).contains(&component.div_euclid(4).into())
    }

    /// `None` if the address has no index.
    fn reach(&mut self, address: Address, lane: u8) -> Result<Option<Reach>, Gap> {
        let Some(register) = address.offset else {
            return Ok(None);
        };
        self.machine.lacks_bounds = true;
        let size = self.machine.shader.interface.stack;
        let size = size.filter(|&size| size <= MOST_INDEXED_TEMPORARIES);
        let size = size.ok_or_else(|| Gap::unknown("an index into a stack of unknown size"))?;
        let stride = address.width as i32;
        let mut reach = Vec::new();
        for component in -4 * size.cast_signed()..0 {
            let distance = component - address.component(lane);
            if distance % stride == 0 {
                reach.push((i64::from(distance / stride), Storage::Temporary(component)));
            }
        }
        Ok(Some((self.read(register), reach)))
    }

    fn stacked(&mut self, storage: Storage) -> Term {
        let value = self.copy(storage);
        self.terms.seen_by(value, self.guard)
    }

    fn load_temporary(&mut self, address: Address, lane: u8) -> Result<Term, Gap> {
        if let Some((index, reach)) = self.reach(address, lane)? {
            let elements = Vec::from_iter(reach.iter().map(|&(_, it)| self.stacked(it)));
            let first = reach.first().map_or(0, |&(first, _)| first);
            return Ok(self.terms.element(index, first, &elements));
        }
        let component = address.component(lane);
        if !self.is_on_stack(component) {
            return Err(Gap::state("a load lies outside the stack"));
        }
        Ok(self.copy(Storage::Temporary(component)))
    }

    pub fn store(&mut self, store: StackStore) -> Result<(), Gap> {
        let StackStore { address, first } = store;
        for lane in 0..address.width as u8 {
            let source = first.register.lane(first.lane + lane);
            if let Some((index, reach)) = self.reach(address, lane)? {
                let new = self.read(source);
                for (own, storage) in reach {
                    let old = self.stacked(storage);
                    let value = self.terms.replaced(index, own, new, old);
                    self.write(storage, value);
                }
                continue;
            }
            let component = address.component(lane);
            if !self.is_on_stack(component) {
                return Err(Gap::state("a store lies outside the stack"));
            }
            let value = self.copy(Storage::Lane(source));
            self.write(Storage::Temporary(component), value);
        }
        Ok(())
    }
}
