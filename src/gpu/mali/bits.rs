//! Bit fields of descriptors, which run on from one word to the next.

use crate::Fault;
use crate::machine::Memory;

/// Some words, whose fields are named by word and bit as in lima's `genxml/common.xml`.
#[derive(Clone, Copy)]
pub struct Words<const N: usize>(pub [u32; N]);

impl<const N: usize> Words<N> {
    pub fn read(memory: &Memory, address: u32) -> Result<Self, Fault> {
        let bytes = memory.read(address.into(), N * 4)?.as_chunks().0;
        Ok(Self(std::array::from_fn(|word| {
            u32::from_le_bytes(bytes[word])
        })))
    }

    /// At most 32 bits. `bit` may exceed 31.
    pub fn field(&self, word: usize, bit: usize, width: u32) -> u32 {
        let at = |word: usize| self.0.get(word).copied().map_or(0, u64::from);
        let word = word + bit / 32;
        ((at(word) | at(word + 1) << 32) >> (bit % 32) & ((1 << width) - 1)) as u32
    }

    pub fn flag(&self, word: usize, bit: usize) -> bool {
        self.field(word, bit, 1) != 0
    }

    /// A two's-complement field.
    pub fn signed(&self, word: usize, bit: usize, width: u32) -> i32 {
        (self.field(word, bit, width) << (32 - width)) as i32 >> (32 - width)
    }

    /// A field that counts from 0 to 1.
    pub fn unorm(&self, word: usize, bit: usize, width: u32) -> f32 {
        self.field(word, bit, width) as f32 / ((1 << width) - 1) as f32
    }
}
