//! Where a shader finds what is the same in all invocations.
//!
//! The driver has a table of *slots*, one vec4 each. A slot that the shader reads is given a row of
//! the const file, for as long as there are rows. The whole table is also bound as a uniform
//! buffer, for the rest.

use rustc_hash::FxHashMap;
use shadersim_glsl::Program;
use shadersim_glsl::ir::Bits;
use shadersim_glsl::program::BlockKind;

/// The vec4 that every stage of every GPU has.
const ROWS: usize = 256;

/// The order of the slots: the program's uniforms, the shader's constant arrays, the number of work
/// groups, and the rows of each uniform block.
#[derive(Clone, Debug, Default)]
pub struct Slots {
    tables: Vec<Bits>,
    pub group_count: u32,
    /// The first slot of each of the program's blocks.
    pub blocks: Vec<u32>,
}

impl Slots {
    pub fn new(program: &Program, tables: &[Bits]) -> Self {
        let group_count = (program.uniform_slots.len() + tables.len()) as u32;
        let mut next = group_count + 1;
        let blocks = program.blocks.iter().map(|block| {
            let rows = if block.kind == BlockKind::Uniform {
                block.size.div_ceil(16)
            } else {
                0
            };
            next += rows;
            next - rows
        });
        Self {
            tables: tables.to_vec(),
            group_count,
            blocks: blocks.collect(),
        }
    }

    /// Whether a slot is an element of a constant array.
    pub fn is_table(&self, slot: u32) -> bool {
        (self.group_count - self.tables.len() as u32..self.group_count).contains(&slot)
    }

    /// What they hold. `blocks` has the words of each uniform block.
    pub fn contents(
        &self,
        mut uniforms: Vec<Bits>,
        [x, y, z]: [u32; 3],
        blocks: &[Vec<u32>],
    ) -> Vec<Bits> {
        uniforms.extend(&self.tables);
        uniforms.push([x, y, z, 0]);
        let row = |words: &[u32]| std::array::from_fn(|lane| words.get(lane).copied().unwrap_or(0));
        uniforms.extend(blocks.iter().flat_map(|words| words.chunks(4).map(row)));
        uniforms
    }
}

/// What one vec4 of the const file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// Results of the preamble.
    Computed,
    Slot(u32),
    Immediates(Bits),
}

/// The const file of one shader. Places are counted in words.
#[derive(Clone, Debug, Default)]
pub struct ConstFile {
    pub rows: Vec<Row>,
    /// The place of each run of slots, by its first slot and its length.
    runs: FxHashMap<(u32, u32), u16>,
    immediates: FxHashMap<u32, u16>,
    /// Where the next immediate goes, unless that is the start of a row.
    next_immediate: u16,
}

impl ConstFile {
    /// A file whose first words the preamble writes.
    pub fn new(computed_words: u32) -> Self {
        Self {
            rows: vec![Row::Computed; computed_words.div_ceil(4) as usize],
            ..Self::default()
        }
    }

    fn append(&mut self, rows: impl ExactSizeIterator<Item = Row>) -> Option<u16> {
        let first = self.rows.len();
        (first + rows.len() <= ROWS).then(|| {
            self.rows.extend(rows);
            4 * first as u16
        })
    }

    /// The place of some consecutive slots, if there is room for them.
    pub fn slots(&mut self, first: u32, length: u32) -> Option<u16> {
        if let Some(&place) = self.runs.get(&(first, length)) {
            return Some(place);
        }
        let place = self.append((first..first + length).map(Row::Slot))?;
        self.runs.insert((first, length), place);
        Some(place)
    }

    /// The place of a number, if there is room for it.
    pub fn immediate(&mut self, bits: u32) -> Option<u16> {
        if let Some(&place) = self.immediates.get(&bits) {
            return Some(place);
        }
        if self.next_immediate.is_multiple_of(4) {
            self.next_immediate = self.append([Row::Immediates([0; 4])].into_iter())?;
        }
        let place = self.next_immediate;
        if let Row::Immediates(row) = &mut self.rows[usize::from(place / 4)] {
            row[usize::from(place % 4)] = bits;
        }
        self.next_immediate += 1;
        self.immediates.insert(bits, place);
        Some(place)
    }
}
