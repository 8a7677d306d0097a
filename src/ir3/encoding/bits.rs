//! Groups of bits within an instruction word.

/// Up to eight runs of bits that together hold one number, least significant run first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    /// The lowest bit and the length of each run.
    runs: [(u8, u8); 8],
    count: u8,
    width: u8,
    /// The ones of the first run, moved down. Most fields have no other.
    first_ones: u64,
}

/// A number with its low `width` bits set.
pub fn ones(width: u32) -> u64 {
    u64::MAX.checked_shr(u64::BITS - width).unwrap_or(0)
}

/// Reads the low `width` bits of `value` as a two's complement number.
pub fn sign_extend(value: u64, width: u32) -> i64 {
    (value << (u64::BITS - width)).cast_signed() >> (u64::BITS - width)
}

impl Bits {
    /// Reads `32-39,9-13`, or `-` for no bits.
    pub fn parse(text: &str) -> Option<Self> {
        let mut bits = Self::default();
        for run in text.split(',').filter(|&run| run != "-") {
            let (low, high) = run.split_once('-').unwrap_or((run, run));
            let low: u8 = low.parse().ok()?;
            let high: u8 = high.parse().ok().filter(|&high| high < 64)?;
            let length = high.checked_sub(low)? + 1;
            *bits.runs.get_mut(usize::from(bits.count))? = (low, length);
            bits.count += 1;
            bits.width += length;
        }
        Some(Self {
            first_ones: ones(bits.runs[0].1.into()),
            ..bits
        })
    }

    /// How many bits there are.
    #[inline(always)]
    pub fn width(&self) -> u32 {
        self.width.into()
    }

    /// The word that has just these bits set.
    pub fn mask(self) -> u64 {
        self.deposit(u64::MAX)
    }

    /// The number that these bits of `word` hold.
    #[inline(always)]
    pub fn extract(&self, word: u64) -> u64 {
        if self.count <= 1 {
            return word.wrapping_shr(self.runs[0].0.into()) & self.first_ones;
        }
        let runs = self.runs[..self.count.into()].iter().rev();
        runs.fold(0, |value, &(low, length)| {
            value << length | word >> low & ((1 << length) - 1)
        })
    }

    /// The word whose only content is `value`, cut to size, in these bits.
    pub fn deposit(&self, mut value: u64) -> u64 {
        let mut word = 0;
        for &(low, length) in &self.runs[..self.count.into()] {
            word |= (value & ones(length.into())) << low;
            value >>= length;
        }
        word
    }
}
