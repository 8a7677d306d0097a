//! Instructions whose lanes read each other: derivatives, quad and subgroup operations.
//!
//! A quad is four consecutive lanes: top left, top right, bottom left, bottom right.

use super::float::{operand, result};
use super::lanes::{LaneMask, QUAD_LEADERS, Vector, Word, lanes_of, leading_lanes};
use super::machine::Machine;
use super::source::{Reading, Target};
use super::texture::masked_components;
use crate::Fault;
use crate::ir3::{Flags, Opcode};

/// The bit of a lane's number that tells the columns of its quad apart, and the one for the rows.
const COLUMN: usize = 1;
const ROW: usize = 2;
const IN_QUAD: usize = COLUMN | ROW;
const TOP_ROWS: LaneMask = QUAD_LEADERS | QUAD_LEADERS << COLUMN;
const LEFT_COLUMNS: LaneMask = QUAD_LEADERS | QUAD_LEADERS << ROW;

impl Machine<'_> {
    pub fn cross_lane(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        // A fine derivative takes two instructions, each for one row or column of the quad.
        let half_of_quad = |first: LaneMask| if instruction.has(Flags::PROJECT) { !first } else { first };
        match instruction.opcode {
            Opcode::Dsx => self.derivative(COLUMN, IN_QUAD),
            Opcode::Dsy => self.derivative(ROW, IN_QUAD),
            Opcode::Dsxpp1 => self.restricted_to(half_of_quad(TOP_ROWS), |machine| machine.derivative(COLUMN, COLUMN)),
            Opcode::Dsypp1 => self.restricted_to(half_of_quad(LEFT_COLUMNS), |machine| machine.derivative(ROW, ROW)),
            Opcode::QuadShuffleHoriz => self.quad_shuffle(|lane| Some(lane ^ COLUMN)),
            Opcode::QuadShuffleVert => self.quad_shuffle(|lane| Some(lane ^ ROW)),
            Opcode::QuadShuffleDiag => self.quad_shuffle(|lane| Some(lane ^ IN_QUAD)),
            Opcode::QuadShuffleBrcst => {
                let chosen = self.fetch(instruction.data(), Reading::Unsigned)?;
                self.quad_shuffle(|lane| {
                    let chosen = chosen.get(lane);
                    (!chosen.poison).then_some(lane & !IN_QUAD | chosen.bits as usize & IN_QUAD)
                })
            }
            Opcode::BrcstActive => self.broadcast_active(),
            Opcode::Getfiberid => {
                self.commit(instruction.dst, Vector { values: std::array::from_fn(|lane| lane as u32), poison: 0 })
            }
            Opcode::Movmsk => (0..=instruction.repeat.min(3)).try_for_each(|word| {
                let lanes = self.executing() >> (u32::BITS * u32::from(word));
                self.commit_to(Target::new(instruction.dst.advanced(word))?, word, Vector::splat(lanes as u32));
                Ok(())
            }),
            _ => self.shuffle(),
        }
    }

    /// The difference along `axis`, from the lane that has the bits `shared` of its number cleared.
    fn derivative(&mut self, axis: usize, shared: usize) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let mut slopes = Vec::new();
        for k in masked_components(instruction.mask) {
            let source = instruction.address().advanced(k);
            self.check_helpers_computed(source);
            let values = self.fetch(source, Reading::Float)?;
            let mut slope = Vector::splat(0);
            for lane in 0..self.wave.width {
                let (from, to) = (values.get(lane & !shared), values.get(lane & !shared | axis));
                slope.set(
                    lane,
                    Word { bits: result(operand(to.bits) - operand(from.bits)), poison: from.poison || to.poison },
                );
            }
            slopes.push((k, slope));
        }
        slopes.into_iter().try_for_each(|(k, slope)| self.commit_typed(k, slope))
    }

    fn quad_shuffle(&mut self, source_lane: impl Fn(usize) -> Option<usize>) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let mut results = Vec::new();
        for k in masked_components(instruction.mask) {
            let values = self.fetch(instruction.address().advanced(k), Reading::Unsigned)?;
            results.push((k, self.permute(&values, &source_lane)));
        }
        results.into_iter().try_for_each(|(k, result)| self.commit(instruction.dst.advanced(k), result))
    }

    fn shuffle(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let values = self.fetch(instruction.data(), Reading::Unsigned)?;
        let distance = self.fetch_uniform(instruction.address())?;
        let (width, by) = (self.wave.width, distance.bits as usize);
        let result = self.permute(&values, &|lane| match instruction.opcode {
            _ if distance.poison => None,
            Opcode::ShflXor => Some(lane ^ by),
            Opcode::ShflUp => lane.checked_sub(by),
            Opcode::ShflDown => lane.checked_add(by),
            Opcode::ShflRup => Some(lane.wrapping_sub(by) % width),
            _ => Some(lane.wrapping_add(by) % width),
        });
        self.commit(instruction.dst, result)
    }

    /// A lane that has no source within the wave gets poison.
    fn permute(&self, values: &Vector, source_lane: &dyn Fn(usize) -> Option<usize>) -> Vector {
        let mut result = Vector::splat(0);
        for lane in lanes_of(self.executing()) {
            let source = source_lane(lane).filter(|&source| source < self.wave.width);
            result.set(lane, source.map_or(Word::POISON, |source| values.get(source)));
        }
        result
    }

    /// The upper half of each cluster takes the value of the last executing lane of its lower half.
    fn broadcast_active(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let half = usize::from(instruction.count / 2).max(1);
        let executing = self.executing();
        let source_lane = |lane: usize| {
            let cluster = lane - lane % (2 * half);
            let lower = executing >> cluster & leading_lanes(half);
            lower.checked_ilog2().filter(|_| lane >= cluster + half).map(|last| cluster + last as usize)
        };
        let receivers =
            lanes_of(executing).filter(|&lane| source_lane(lane).is_some()).fold(0, |mask, lane| mask | 1 << lane);
        let values = self.fetch(instruction.address(), Reading::Unsigned)?;
        let result = self.permute(&values, &source_lane);
        self.restricted_to(receivers, |machine| machine.commit(instruction.dst, result))
    }
}
