//! Events, and the counters that queries read.

use std::ops::RangeInclusive;

use super::moves::{read_u64, write_u64, write_words};
use crate::Fault;
use crate::gpu::adreno::decode::{self, stream_offset_unit};
use crate::gpu::adreno::state::{Counts, STREAMS};
use crate::gpu::adreno::stream::{Bits, Packet, Registers, join, reg};
use crate::gpu::meter::Meter;
use crate::machine::Memory;

const WRITE_PRIMITIVE_COUNTS: u32 = 0x09;
/// Three pairs, each of which starts and stops one [`Group`].
const SWITCH_COUNTERS: RangeInclusive<u32> = 0x0b..=0x10;
const FLUSH_STREAM_OUT: RangeInclusive<u32> = 0x11..=0x14;
const ZPASS_DONE: u32 = 0x15;
const RESOLVE: u32 = 0x1e;
/// a8xx has three more, for mesh shaders, which stay 0.
const STATISTICS: usize = 14;
const SCRATCH_REGISTERS: u32 = 11;

/// The statistics that start and stop together.
#[derive(Clone, Copy)]
enum Group {
    Primitive,
    Fragment,
    Compute,
}

/// What all work so far adds up to.
#[derive(Default)]
pub struct Counters {
    totals: Counts,
    /// In the order of their registers.
    statistics: [u64; STATISTICS],
    is_stopped: [bool; 3],
}

impl Counters {
    pub fn count(&mut self, mut counts: Counts, registers: &Registers) {
        use Group::*;
        if registers.get(reg::RB_SAMPLE_COUNTER_CNTL).bit(0) {
            counts.samples_passed = 0;
        }
        self.totals += counts;
        // Each with its place before a8xx, and on it.
        let statistics = [
            ([0, 0], Primitive, counts.vertices),
            ([1, 1], Primitive, counts.primitives_assembled),
            ([2, 2], Primitive, counts.vertices),
            ([3, 8], Primitive, counts.patches),
            ([4, 9], Primitive, counts.evaluations),
            ([5, 3], Primitive, counts.geometry_invocations),
            ([6, 4], Primitive, counts.primitives_emitted),
            ([7, 5], Primitive, counts.primitives_to_clip),
            ([8, 6], Primitive, counts.primitives_drawn),
            ([9, 7], Fragment, counts.fragments),
            ([10, 10], Compute, counts.invocations),
        ];
        for (places, group, count) in statistics {
            if !self.is_stopped[group as usize] {
                let total = &mut self.statistics[places[usize::from(registers.generation() == 8)]];
                *total = total.wrapping_add(count);
            }
        }
    }

    /// `CP_REG_TO_MEM`. It knows the counters, and the registers that only packets write.
    pub fn store_registers(
        &self,
        packet: &Packet,
        registers: &Registers,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let [control, low, high] = packet.head()?;
        let first = control.bits(0..=17);
        let count = control.bits(18..=29).max(1) as usize;
        let beyond = |register| first.checked_sub(registers.offset(register));
        let halves = |value: u64| [value as u32, (value >> 32) as u32];
        let words = match (
            beyond(reg::RBBM_PIPESTAT_IAVERTICES),
            beyond(reg::CP_SCRATCH),
        ) {
            _ if beyond(reg::CP_ALWAYS_ON_COUNTER) == Some(0) => halves(meter.read()).to_vec(),
            (_, Some(0..SCRATCH_REGISTERS)) => vec![registers.get(reg::at(first))],
            (Some(place), _) => {
                let words = self.statistics.into_iter().flat_map(halves);
                words.skip(place as usize).collect()
            }
            _ => Vec::new(),
        };
        match words.get(..count) {
            Some(words) => write_words(memory, join(low, high), words),
            None => Err(packet.unsupported(format_args!("of register {first:#x}"))),
        }
    }

    pub fn event(
        &mut self,
        packet: &Packet,
        registers: &Registers,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let [control] = packet.head()?;
        match control.bits(0..=7) {
            RESOLVE => decode::clear(registers)?.run(memory, meter),
            event if SWITCH_COUNTERS.contains(&event) => {
                let number = event - SWITCH_COUNTERS.start();
                self.is_stopped[number as usize / 2] = number.bit(0);
                Ok(())
            }
            ZPASS_DONE if registers.generation() >= 7 && control.bit(12) => {
                self.write_sample_count(packet, memory)
            }
            ZPASS_DONE => match registers.address(reg::RB_SAMPLE_COUNTER_BASE) {
                0 => Ok(()),
                address => write_u64(memory, address, self.totals.samples_passed),
            },
            WRITE_PRIMITIVE_COUNTS => {
                let address = registers.address(reg::VPC_SO_QUERY_BASE);
                for stream in 0..STREAMS {
                    let pair = address.wrapping_add(16 * stream as u64);
                    write_u64(memory, pair, self.totals.primitives_written[stream])?;
                    write_u64(
                        memory,
                        pair.wrapping_add(8),
                        self.totals.primitives_generated[stream],
                    )?;
                }
                Ok(())
            }
            event if FLUSH_STREAM_OUT.contains(&event) => {
                let buffer = reg::stream_out(event - FLUSH_STREAM_OUT.start());
                let offset = registers.get(buffer.offset) / stream_offset_unit(registers);
                memory.write_u32(registers.address(buffer.flush_base), offset)
            }
            _ => Self::signal(packet, registers.generation() >= 7, memory, meter),
        }
    }

    /// Stores the value or the time that an event carries, if any.
    fn signal(
        packet: &Packet,
        since_a7xx: bool,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        const ONE_WORD: u32 = 0;
        const TIME: u32 = 3;
        let [control] = packet.head()?;
        let (stores, what) = if since_a7xx {
            (control.bit(27), control.bits(20..=22))
        } else {
            (
                packet.words.len() > 1,
                if control.bit(30) { TIME } else { ONE_WORD },
            )
        };
        let is_for_other_thread = since_a7xx && control.bit(24);
        if !stores || is_for_other_thread {
            return Ok(());
        }
        let [_, low, high] = packet.head()?;
        match what {
            ONE_WORD => memory.write_u32(join(low, high), packet.head::<4>()?[3]),
            TIME => write_u64(memory, join(low, high), meter.read()),
            _ => Err(packet.unsupported(format_args!("with control word {control:#010x}"))),
        }
    }

    /// An occlusion query's record is three counters: start, result and end.
    fn write_sample_count(&self, packet: &Packet, memory: &mut Memory) -> Result<(), Fault> {
        let [control, low, high] = packet.head()?;
        let [start, result, end] = [0, 8, 16].map(|offset| join(low, high).wrapping_add(offset));
        write_u64(
            memory,
            if control.bit(13) { end } else { start },
            self.totals.samples_passed,
        )?;
        if control.bit(14) {
            let passed = read_u64(memory, end)?.wrapping_sub(read_u64(memory, start)?);
            write_u64(
                memory,
                result,
                read_u64(memory, result)?.wrapping_add(passed),
            )?;
        }
        Ok(())
    }
}
