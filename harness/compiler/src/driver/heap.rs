//! GPU memory, handed out as a stack.

use shadersim::Fault;
use shadersim::machine::format::Format;
use shadersim::machine::surface::{Layout, Surface};
use shadersim::machine::texture::Level;
use shadersim::machine::{Buffer, Memory};

/// All that one script may allocate. Address 0 stays outside, so that a null pointer faults.
const ARENA: Buffer = Buffer {
    address: 0x1000,
    size: 256 << 20,
};
/// The arena starts with this much, and doubles.
const FIRST_SIZE: u64 = 4 << 20;
const ALIGNMENT: u64 = 64;

pub struct Heap<'m> {
    pub memory: &'m mut Memory,
    next: u64,
}

impl<'m> Heap<'m> {
    pub fn new(memory: &'m mut Memory) -> Self {
        Self {
            memory,
            next: ARENA.address,
        }
    }

    pub fn mark(&self) -> u64 {
        self.next
    }

    /// Frees what was allocated since `mark`.
    pub fn release(&mut self, mark: u64) {
        self.next = mark;
    }

    pub fn zeros(&mut self, size: u64) -> Result<Buffer, Fault> {
        let buffer = Buffer {
            address: self.next,
            size,
        };
        let needed = buffer
            .address
            .saturating_add(size)
            .clamp(FIRST_SIZE, ARENA.size)
            .next_power_of_two();
        if self
            .memory
            .buffers()
            .first()
            .is_none_or(|arena| arena.size < needed)
        {
            self.memory.set_buffers(&[Buffer {
                size: needed,
                ..ARENA
            }]);
        }
        let too_large = |_| {
            Fault::unsupported(format!(
                "a script that needs more than {} bytes of memory",
                ARENA.size
            ))
        };
        self.memory
            .write(buffer.address, size as usize)
            .map_err(too_large)?
            .fill(0);
        self.next += size.next_multiple_of(ALIGNMENT);
        Ok(buffer)
    }

    pub fn words(&mut self, words: &[u32]) -> Result<Buffer, Fault> {
        let buffer = self.zeros(4 * words.len() as u64)?;
        let places = self
            .memory
            .write(buffer.address, 4 * words.len())?
            .as_chunks_mut()
            .0;
        for (place, word) in places.iter_mut().zip(words) {
            *place = word.to_le_bytes();
        }
        Ok(buffer)
    }

    /// Some layers of zeros, with no padding anywhere.
    pub fn picture(
        &mut self,
        [width, height, layers]: [u32; 3],
        format: Format,
    ) -> Result<Level, Fault> {
        let pitch = width * format.size() as u32;
        let layer_pitch = u64::from(pitch) * u64::from(height);
        let address = self.zeros(layer_pitch * u64::from(layers))?.address;
        let surface = Surface {
            address,
            width,
            height,
            pitch,
            layout: Layout::Linear,
            format,
        };
        Ok(Level {
            surface,
            layers,
            layer_pitch,
        })
    }

    /// The bytes of one layer of a [`Heap::picture`].
    pub fn pixels(&mut self, surface: &Surface) -> Result<&mut [u8], Fault> {
        self.memory.write(
            surface.address,
            surface.pitch as usize * surface.height as usize,
        )
    }
}
