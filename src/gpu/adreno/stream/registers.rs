//! The register file.

use std::array;
use std::ops::RangeInclusive;

use super::reg::{self, Register};

/// Packets name a register in 18 bits.
const REGISTER_COUNT: usize = 1 << 18;
const STREAM_OUT_MAP_SIZE: usize = 256;

/// Picks fields out of a word.
pub trait Bits {
    /// The field from the lowest to the highest of these bits.
    fn bits(self, range: RangeInclusive<u32>) -> u32;
    fn bit(self, index: u32) -> bool;
}

impl Bits for u32 {
    fn bits(self, range: RangeInclusive<u32>) -> u32 {
        self << (31 - range.end()) >> (31 - range.end() + range.start())
    }

    fn bit(self, index: u32) -> bool {
        self >> index & 1 == 1
    }
}

/// A 64-bit value from its two words.
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The last value written to each register; zero before that.
pub struct Registers {
    values: Vec<u32>,
    generation: u8,
    /// Whether the streams that write them have shown themselves to be turnip's.
    pub are_turnips: bool,
    /// Filled through a port register, a word at a time.
    stream_out_map: [u32; STREAM_OUT_MAP_SIZE],
}

impl Registers {
    pub fn new(generation: u8) -> Self {
        Self {
            values: vec![0; REGISTER_COUNT],
            generation: generation.clamp(6, 8),
            are_turnips: false,
            stream_out_map: [0; STREAM_OUT_MAP_SIZE],
        }
    }

    /// 6, 7 or 8.
    pub fn generation(&self) -> u8 {
        self.generation
    }

    /// A register's offset on this generation.
    pub fn offset(&self, register: Register) -> u32 {
        register.0[usize::from(self.generation - 6)]
    }

    fn index(&self, register: Register) -> usize {
        self.offset(register) as usize % REGISTER_COUNT
    }

    pub fn set(&mut self, register: Register, value: u32) {
        let index = self.index(register);
        self.values[index] = value;
        if index == self.index(reg::VPC_SO_MAPPING_WPTR) && value.bit(16) {
            self.stream_out_map.fill(0);
        } else if index == self.index(reg::VPC_SO_MAPPING_PORT) {
            let place = self.get(reg::VPC_SO_MAPPING_WPTR).bits(0..=7);
            self.stream_out_map[place as usize] = value;
            self.set(reg::VPC_SO_MAPPING_WPTR, place + 1);
        }
    }

    pub fn get(&self, register: Register) -> u32 {
        self.values[self.index(register)]
    }

    /// `N` neighbouring registers.
    pub fn array<const N: usize>(&self, first: Register) -> [u32; N] {
        array::from_fn(|i| self.get(first + i as u32))
    }

    pub fn floats<const N: usize>(&self, first: Register) -> [f32; N] {
        self.array(first).map(f32::from_bits)
    }

    pub fn address(&self, low: Register) -> u64 {
        join(self.get(low), self.get(low + 1))
    }

    /// Where transform feedback stores each pair of varying locations.
    pub fn stream_out_map(&self) -> &[u32] {
        &self.stream_out_map
    }
}
