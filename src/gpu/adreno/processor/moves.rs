//! Small moves of data between memory, registers and the processor's own scratch words.

use crate::Fault;
use crate::gpu::adreno::stream::packet::*;
use crate::gpu::adreno::stream::{Bits, Registers, join, reg};
use crate::gpu::meter::Meter;
use crate::machine::Memory;

const SCRATCH_WORDS: usize = 8;

/// The processor's own words, which are no registers.
#[derive(Default)]
pub struct Scratch([u32; SCRATCH_WORDS]);

impl Scratch {
    pub fn execute(&mut self, packet: &Packet, registers: &mut Registers) -> Result<(), Fault> {
        let [control] = packet.head()?;
        let words = &mut self.0[control.bits(20..=22) as usize..];
        let named = (control.bits(0..=17)..).map(reg::at);
        let count = control.bits(24..=26) as usize + 1;
        match packet.opcode {
            SCRATCH_WRITE => {
                for (word, &value) in words.iter_mut().zip(&packet.words[1..]) {
                    *word = value;
                }
            }
            REG_TO_SCRATCH => {
                for (word, register) in words.iter_mut().zip(named).take(count) {
                    *word = registers.get(register);
                }
            }
            SCRATCH_TO_REG => {
                for (&word, register) in words.iter().zip(named).take(count) {
                    registers.set(register, word);
                }
            }
            _ => self.modify(packet, registers)?,
        }
        Ok(())
    }

    /// `CP_REG_RMW`: masks a value, rotates it, and then adds to it or sets bits of it.
    fn modify(&mut self, packet: &Packet, registers: &mut Registers) -> Result<(), Fault> {
        let [control, mask, operand] = packet.head()?;
        let source = |word, is_register| {
            if is_register {
                registers.get(reg::at(word))
            } else {
                word
            }
        };
        let mask = source(mask, control.bit(31));
        let operand = source(operand, control.bit(30));
        let modified = |old: u32| {
            let rotated = (old & mask).rotate_left(control.bits(24..=28));
            if control.bit(29) {
                rotated.wrapping_add(operand)
            } else {
                rotated | operand
            }
        };
        let place = control.bits(0..=17);
        if control.bit(19) {
            let word = &mut self.0[place as usize % SCRATCH_WORDS];
            *word = modified(*word);
        } else {
            registers.set(reg::at(place), modified(registers.get(reg::at(place))));
        }
        Ok(())
    }
}

/// The packets that take their data from memory, or carry it.
pub fn from_memory(
    packet: &Packet,
    registers: &mut Registers,
    memory: &mut Memory,
    meter: &mut Meter,
) -> Result<(), Fault> {
    match packet.opcode {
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
        _ => {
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

pub fn write_words(memory: &mut Memory, address: u64, words: &[u32]) -> Result<(), Fault> {
    let stored = memory.write(address, 4 * words.len())?.as_chunks_mut().0;
    for (bytes, word) in stored.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
    Ok(())
}

pub fn read_u64(memory: &Memory, address: u64) -> Result<u64, Fault> {
    memory
        .read_words(address, 2)
        .map(|words| join(words[0], words[1]))
}

pub fn write_u64(memory: &mut Memory, address: u64, value: u64) -> Result<(), Fault> {
    write_words(memory, address, &[value as u32, (value >> 32) as u32])
}
