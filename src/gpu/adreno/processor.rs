//! The packets that the command processor handles alone: fences, queries, waits and small moves of
//! data.

use super::decode::stream_offset_unit;
use super::state::{Counts, STREAMS};
use super::stream::packet::*;
use super::stream::{Bits, Registers, join, reg};
use crate::Fault;
use crate::gpu::meter::Meter;
use crate::machine::Memory;

const WRITE_PRIMITIVE_COUNTS: u32 = 0x09;
const FLUSH_STREAM_OUT: std::ops::RangeInclusive<u32> = 0x11..=0x14;
const ZPASS_DONE: u32 = 0x15;
const RESOLVE: u32 = 0x1e;
/// `RBBM_PIPESTAT_IAVERTICES`, the first of the pipeline statistics. Each has two registers.
const FIRST_STATISTIC: u32 = 0x540;

/// The counters that queries read, and what else packets have set.
#[derive(Default)]
pub struct Processor {
    totals: Counts,
    /// The most vertices of patches that may be in flight; 0 sets no limit.
    pub subdraw_size: u32,
}

impl Processor {
    pub fn count(&mut self, counts: Counts) {
        self.totals += counts;
    }

    /// The pipeline statistic in a register.
    fn statistic(&self, register: u32) -> Option<u64> {
        let totals = &self.totals;
        let all = [
            totals.vertices,
            totals.primitives_assembled,
            totals.vertices,
            totals.patches,
            totals.evaluations,
            totals.geometry_invocations,
            totals.primitives_emitted,
            totals.primitives_to_clip,
            totals.primitives_drawn,
            totals.fragments,
            totals.invocations,
        ];
        (FIRST_STATISTIC..)
            .step_by(2)
            .zip(all)
            .find(|&(at, _)| at == register)
            .map(|(_, count)| count)
    }

    pub fn execute(
        &mut self,
        packet: &Packet,
        registers: &mut Registers,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        meter.spend(packet.words.len() as u64)?;
        match packet.opcode {
            // Everything before has finished, there are no caches, and nothing is binned or
            // preempted.
            NOP
            | WAIT_FOR_IDLE
            | WAIT_FOR_ME
            | WAIT_MEM_WRITES
            | CCHE_INVALIDATE
            | THREAD_CONTROL
            | SET_AMBLE
            | SET_PSEUDO_REG
            | SET_VISIBILITY_OVERRIDE
            | SKIP_IB2_ENABLE_GLOBAL
            | SKIP_IB2_ENABLE_LOCAL => Ok(()),
            SET_SUBDRAW_SIZE => {
                [self.subdraw_size] = packet.head()?;
                Ok(())
            }
            EVENT_WRITE => self.event(packet, registers, memory, meter),
            MEM_WRITE => {
                let [low, high] = packet.head()?;
                write_words(memory, join(low, high), &packet.words[2..])
            }
            MEMCPY => {
                let [count, from_low, from_high, low, high] = packet.head()?;
                let words = memory.read_words(join(from_low, from_high), count as usize)?;
                meter.spend(count.into())?;
                write_words(memory, join(low, high), &words)
            }
            MEM_TO_MEM => add_in_memory(packet, memory),
            MEM_TO_REG => {
                let [control, low, high] = packet.head()?;
                let words =
                    memory.read_words(join(low, high), control.bits(19..=29).max(1) as usize)?;
                for (offset, word) in (control.bits(0..=17)..).zip(words) {
                    registers.set(
                        reg::at(offset),
                        if control.bit(30) { word << 2 } else { word },
                    );
                }
                Ok(())
            }
            REG_TO_MEM => {
                let [control, low, high] = packet.head()?;
                let register = control.bits(0..=17);
                let unknown = || packet.unsupported(format_args!("of register {register:#x}"));
                write_u64(
                    memory,
                    join(low, high),
                    self.statistic(register).ok_or_else(unknown)?,
                )
            }
            WAIT_REG_MEM => {
                if condition_holds(packet, memory)? {
                    Ok(())
                } else {
                    Err(Fault::Timeout(format!(
                        "{} waits for a value that nothing writes",
                        packet.name()
                    )))
                }
            }
            COND_WRITE5 => {
                let [control, .., low, high] = packet.head::<7>()?;
                match (control.bit(8), condition_holds(packet, memory)?) {
                    (true, true) => write_words(memory, join(low, high), &packet.words[7..]),
                    (true, false) => Ok(()),
                    (false, _) => Err(packet.unsupported("to a register")),
                }
            }
            _ => Err(Fault::unsupported(packet.name())),
        }
    }

    fn event(
        &self,
        packet: &Packet,
        registers: &Registers,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let [control] = packet.head()?;
        match control.bits(0..=7) {
            RESOLVE => Err(Fault::unsupported(
                "a resolve of GMEM (set FD_MESA_DEBUG=sysmem)",
            )),
            ZPASS_DONE if registers.is_a7xx() && control.bit(12) => {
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
            _ => Self::signal(packet, registers.is_a7xx(), memory, meter),
        }
    }

    /// Stores the value or the time that an event carries, if any.
    fn signal(
        packet: &Packet,
        is_a7xx: bool,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        const ONE_WORD: u32 = 0;
        const TIME: u32 = 3;
        let [control] = packet.head()?;
        let (stores, what) = if is_a7xx {
            (control.bit(27), control.bits(20..=24))
        } else {
            (
                packet.words.len() > 1,
                if control.bit(30) { TIME } else { ONE_WORD },
            )
        };
        if !stores {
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

/// `CP_MEM_TO_MEM`: stores the sum of up to three values, each of which may be negated.
fn add_in_memory(packet: &Packet, memory: &mut Memory) -> Result<(), Fault> {
    let [control, low, high] = packet.head()?;
    let is_double = control.bit(29);
    let mut sum = 0u64;
    for (&[low, high], term) in packet.words[3..].as_chunks().0.iter().zip(0..3) {
        let value = if is_double {
            read_u64(memory, join(low, high))?
        } else {
            memory.read_u32(join(low, high))?.into()
        };
        sum = sum.wrapping_add(if control.bit(term) {
            value.wrapping_neg()
        } else {
            value
        });
    }
    if is_double {
        write_u64(memory, join(low, high), sum)
    } else {
        memory.write_u32(join(low, high), sum as u32)
    }
}

/// The comparison with which `CP_WAIT_REG_MEM` and `CP_COND_WRITE5` both open.
fn condition_holds(packet: &Packet, memory: &Memory) -> Result<bool, Fault> {
    const POLL_MEMORY: u32 = 1;
    let [control, low, high, reference, mask] = packet.head()?;
    if control.bits(4..=5) != POLL_MEMORY {
        return Err(packet.unsupported("on anything but memory"));
    }
    let value = memory.read_u32(join(low, high))? & mask;
    let order = if control.bit(3) {
        (value as i32).cmp(&(reference as i32))
    } else {
        value.cmp(&reference)
    };
    let outcomes = [
        true,
        order.is_lt(),
        order.is_le(),
        order.is_eq(),
        order.is_ne(),
        order.is_ge(),
        order.is_gt(),
    ];
    outcomes
        .get(control.bits(0..=2) as usize)
        .copied()
        .ok_or_else(|| packet.unsupported("with comparison 7"))
}

fn write_words(memory: &mut Memory, address: u64, words: &[u32]) -> Result<(), Fault> {
    let stored = memory.write(address, 4 * words.len())?.as_chunks_mut().0;
    for (bytes, word) in stored.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
    Ok(())
}

fn read_u64(memory: &Memory, address: u64) -> Result<u64, Fault> {
    memory
        .read_words(address, 2)
        .map(|words| join(words[0], words[1]))
}

fn write_u64(memory: &mut Memory, address: u64, value: u64) -> Result<(), Fault> {
    write_words(memory, address, &[value as u32, (value >> 32) as u32])
}
