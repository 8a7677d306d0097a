//! Moves values between the lanes of a wave.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::semantics::cross_lane::{CrossLane, Exchange, IN_QUAD};
use crate::ir3::semantics::float::{operand, result};
use crate::ir3::semantics::lanes::{Vector, Word, lanes_of, leading_lanes};

impl Machine<'_> {
    pub fn cross_lane(&mut self, cross_lane: &CrossLane) -> Result<(), Fault> {
        let width = self.wave.width;
        match cross_lane.exchange {
            Exchange::Derivative {
                axis,
                shared,
                lanes,
            } => self.restricted_to(lanes, |machine| {
                machine.derivative(cross_lane, axis, shared)
            }),
            Exchange::QuadSwap(bits) => self.exchange(cross_lane, &|lane| Some(lane ^ bits)),
            Exchange::QuadBroadcast(source) => {
                let choices = self.fetch(&source)?;
                self.exchange(cross_lane, &|lane| {
                    let chosen = choices.get(lane);
                    (!chosen.poison).then_some(lane & !IN_QUAD | chosen.bits as usize & IN_QUAD)
                })
            }
            Exchange::Shuffle(mode, source) => {
                let values = self.fetch_all(cross_lane)?;
                let distance = self.fetch_uniform(&source)?;
                let source_lane = |lane| {
                    mode.source_lane(lane, distance.bits as usize, width)
                        .filter(|_| !distance.poison)
                };
                let shuffled = self.permute(&values[0], &source_lane);
                self.commit(&cross_lane.results, |_, _| shuffled.clone());
                Ok(())
            }
            Exchange::BroadcastActive { half_cluster } => {
                self.broadcast_active(cross_lane, half_cluster)
            }
            Exchange::LaneNumber => {
                let values = std::array::from_fn(|lane| lane as u32);
                self.commit(&cross_lane.results, |_, _| Vector { values, poison: 0 });
                Ok(())
            }
            Exchange::LiveLanes => {
                for destination in &cross_lane.results.destinations {
                    let word = destination.component;
                    let lanes = self.executing() >> (u32::BITS * u32::from(word));
                    self.commit_to(destination.target, word, Vector::splat(lanes as u32));
                }
                Ok(())
            }
        }
    }

    fn fetch_all(&mut self, cross_lane: &CrossLane) -> Result<Vec<Vector>, Fault> {
        cross_lane
            .sources
            .iter()
            .map(|source| self.fetch(source))
            .collect()
    }

    fn derivative(
        &mut self,
        cross_lane: &CrossLane,
        axis: usize,
        shared: usize,
    ) -> Result<(), Fault> {
        let mut slopes = Vec::new();
        for source in &cross_lane.sources {
            self.check_helpers_computed(source);
            let values = self.fetch(source)?;
            let mut slope = Vector::splat(0);
            for lane in 0..self.wave.width {
                let from = values.get(lane & !shared);
                let to = values.get(lane & !shared | axis);
                let bits = result(operand(to.bits) - operand(from.bits));
                slope.set(
                    lane,
                    Word {
                        bits,
                        poison: from.poison || to.poison,
                    },
                );
            }
            slopes.push(slope);
        }
        self.commit(&cross_lane.results, |position, _| slopes[position].clone());
        Ok(())
    }

    fn exchange(
        &mut self,
        cross_lane: &CrossLane,
        source_lane: &dyn Fn(usize) -> Option<usize>,
    ) -> Result<(), Fault> {
        let mut vectors = self.fetch_all(cross_lane)?;
        for vector in &mut vectors {
            *vector = self.permute(vector, source_lane);
        }
        self.commit(&cross_lane.results, |position, _| vectors[position].clone());
        Ok(())
    }

    /// A lane that has no source within the wave gets poison.
    fn permute(&self, values: &Vector, source_lane: &dyn Fn(usize) -> Option<usize>) -> Vector {
        let mut result = Vector::splat(0);
        for lane in lanes_of(self.executing()) {
            let source = source_lane(lane).filter(|&source| source < self.wave.width);
            result.set(
                lane,
                source.map_or(Word::POISON, |source| values.get(source)),
            );
        }
        result
    }

    fn broadcast_active(&mut self, cross_lane: &CrossLane, half: usize) -> Result<(), Fault> {
        let executing = self.executing();
        let source_lane = |lane: usize| {
            let cluster = lane - lane % (2 * half);
            let last = (executing >> cluster & leading_lanes(half)).checked_ilog2()?;
            (lane >= cluster + half).then_some(cluster + last as usize)
        };
        let mut receivers = 0;
        for lane in lanes_of(executing).filter(|&lane| source_lane(lane).is_some()) {
            receivers |= 1 << lane;
        }
        let values = self.fetch_all(cross_lane)?;
        let broadcast = self.permute(&values[0], &source_lane);
        self.restricted_to(receivers, |machine| {
            machine.commit(&cross_lane.results, |_, _| broadcast.clone());
        });
        Ok(())
    }
}
