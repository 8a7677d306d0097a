//! Between instructions and machine words.
//!
//! Decoding loses nothing and rejects only a program that is cut short. It steps from one
//! instruction to the next by the slots that are present, and keeps whatever else the words say,
//! right or wrong, in [`Overrides`](super::Overrides) for the checker to judge.

mod form;
mod slots;

use self::form::{Fields, ones};
use self::slots::Link;
use super::{Branch, Instruction, Slot, Target};
use crate::InputError;

/// Where each instruction of a program lies, in words.
pub struct Placement {
    /// One more than there are instructions: the last is the program's length.
    offsets: Vec<usize>,
}

impl Placement {
    /// Lays the instructions end to end.
    pub fn of(instructions: &[Instruction]) -> Self {
        let ends = instructions.iter().scan(0, |end, instruction| {
            *end += usize::from(length_of(slot_bits(instruction)));
            Some(*end)
        });
        Self {
            offsets: std::iter::once(0).chain(ends).collect(),
        }
    }

    /// The word at which a branch's target starts. An instruction past the end starts at the end.
    pub fn word(&self, target: Target) -> i64 {
        match target {
            Target::Instruction(index) => self.offsets[index.min(self.offsets.len() - 1)] as i64,
            Target::Word(word) => word,
        }
    }

    /// The instruction that starts at a word, or the bare word if none does.
    pub fn target(&self, word: i64) -> Target {
        let starts = &self.offsets[..self.offsets.len() - 1];
        starts
            .binary_search_by_key(&word, |&start| start as i64)
            .map_or(Target::Word(word), Target::Instruction)
    }

    /// An instruction's length, or 0 if there is no such instruction.
    pub fn length(&self, target: Target) -> u8 {
        match target {
            Target::Instruction(index) if index < self.offsets.len() - 1 => {
                (self.offsets[index + 1] - self.offsets[index]) as u8
            }
            _ => 0,
        }
    }

    fn link(&self, index: usize, instruction: &Instruction) -> Link {
        let Some(Branch::Jump { target, .. }) = instruction.branch else {
            return Link::default();
        };
        Link {
            distance: self.word(target) - self.word(Target::Instruction(index)),
            length: instruction
                .overrides
                .target_length
                .unwrap_or(self.length(target)),
        }
    }
}

/// The control word's set of slots for an instruction.
fn slot_bits(instruction: &Instruction) -> u32 {
    let present = |slot| instruction.has(slot) || instruction.overrides.bits.contains_key(&slot);
    Slot::OPTIONAL
        .into_iter()
        .enumerate()
        .map(|(bit, slot)| u32::from(present(slot)) << bit)
        .sum()
}

fn slots_in(slot_bits: u32) -> impl Iterator<Item = Slot> {
    Slot::OPTIONAL
        .into_iter()
        .enumerate()
        .filter(move |(bit, _)| slot_bits >> bit & 1 != 0)
        .map(|(_, slot)| slot)
}

fn length_of(slot_bits: u32) -> u8 {
    1 + slots_in(slot_bits)
        .map(form::size)
        .sum::<u32>()
        .div_ceil(32) as u8
}

fn control_fields(word: u32) -> Fields {
    let mut fields = Fields::blank(Slot::Control, "word");
    fields.bits = word.into();
    fields
}

/// From a control word: the instruction's length in words, and whether it says that another
/// follows.
pub fn measure(control_word: u32) -> (usize, bool) {
    let control = control_fields(control_word);
    (
        length_of(control.get("slots")).into(),
        control.flag("next_length") || control.flag("prefetch"),
    )
}

/// The words of each instruction. See [`validate`] for instructions that have no encoding.
pub fn encode(instructions: &[Instruction]) -> impl Iterator<Item = Vec<u32>> {
    let placement = Placement::of(instructions);
    instructions
        .iter()
        .enumerate()
        .map(move |(index, instruction)| {
            encode_one(
                instruction,
                placement.length(Target::Instruction(index + 1)),
                placement.link(index, instruction),
            )
        })
}

fn encode_one(instruction: &Instruction, next_length: u8, link: Link) -> Vec<u32> {
    let overrides = &instruction.overrides;
    let flipped = |slot| overrides.bits.get(&slot).copied().unwrap_or(0);
    let slot_bits = slot_bits(instruction);
    let length = length_of(slot_bits);
    let control = control_fields(0)
        .with("length", overrides.length.unwrap_or(length))
        .with("stop", instruction.stop)
        .with("sync", instruction.sync)
        .with("slots", slot_bits)
        .with("next_length", overrides.next_length.unwrap_or(next_length))
        .with("prefetch", overrides.prefetch.unwrap_or(next_length != 0));

    let mut words = Vec::with_capacity(length.into());
    let mut pending = control.bits ^ flipped(Slot::Control) & ones(32);
    let mut pending_size = 32;
    let mut drain = |pending: &mut u128, pending_size: &mut u32| {
        while *pending_size >= 32 {
            words.push(*pending as u32);
            *pending >>= 32;
            *pending_size -= 32;
        }
    };
    drain(&mut pending, &mut pending_size);
    for slot in slots_in(slot_bits) {
        let bits = slots::encode(instruction, slot, link).unwrap_or(0) ^ flipped(slot);
        pending |= (bits & ones(form::size(slot))) << pending_size;
        pending_size += form::size(slot);
        drain(&mut pending, &mut pending_size);
    }
    if pending_size > 0 {
        words.push((pending | flipped(Slot::Padding) << pending_size) as u32);
    }
    words
}

/// Decodes a whole program.
pub fn decode(words: &[u32]) -> Result<Vec<Instruction>, InputError> {
    let mut instructions = Vec::new();
    let mut here = 0;
    while let Some(&control) = words.get(here) {
        if instructions.len() == crate::pp::Shader::MAX_INSTRUCTIONS {
            return Err(InputError::at_byte(here * 4, crate::pp::Shader::too_long()));
        }
        let (length, _) = measure(control);
        let own_words = words.get(here..here + length).ok_or_else(|| {
            let left = words.len() - here;
            InputError::at_byte(
                here * 4,
                format!("an instruction of {length} words is cut off after {left}"),
            )
        })?;
        instructions.push(decode_one(own_words, here));
        here += length;
    }
    resolve(&mut instructions);
    Ok(instructions)
}

/// Decodes exactly one instruction's words, with everything that depends on its neighbours
/// overridden.
fn decode_one(words: &[u32], here: usize) -> Instruction {
    let control = control_fields(words[0]);
    let mut instruction = Instruction {
        stop: control.flag("stop"),
        sync: control.flag("sync"),
        ..Default::default()
    };
    instruction.overrides.length = Some(control.byte("length"));
    instruction.overrides.next_length = Some(control.byte("next_length"));
    instruction.overrides.prefetch = Some(control.flag("prefetch"));

    let take = |position: u32, size: u32| {
        let window = words.iter().skip(position as usize / 32).take(4).rev();
        window.fold(0, |bits, &word| bits << 32 | u128::from(word)) >> (position % 32) & ones(size)
    };
    let mut position = 32;
    for slot in slots_in(control.get("slots")) {
        let bits = take(position, form::size(slot));
        position += form::size(slot);
        let link = slots::decode(&mut instruction, slot, bits, here);
        if let (Slot::Branch, Some(Branch::Jump { .. }), Some(link)) =
            (slot, instruction.branch, link)
        {
            instruction.overrides.target_length = Some(link.length);
        }
        match link.and_then(|link| slots::encode(&instruction, slot, link)) {
            Some(usual) if usual == bits => {}
            usual => drop(
                instruction
                    .overrides
                    .bits
                    .insert(slot, bits ^ usual.unwrap_or(0)),
            ),
        }
    }
    let leftovers = [
        (Slot::Control, control.disturbed_bits()),
        (Slot::Padding, take(position, 32)),
    ];
    instruction
        .overrides
        .bits
        .extend(leftovers.into_iter().filter(|&(_, bits)| bits != 0));
    instruction
}

/// Turns word targets into instructions where they are such, and drops the overrides that state the
/// truth.
pub fn resolve(instructions: &mut [Instruction]) {
    let placement = Placement::of(instructions);
    for (index, instruction) in instructions.iter_mut().enumerate() {
        let overrides = &mut instruction.overrides;
        let next_length = placement.length(Target::Instruction(index + 1));
        overrides
            .length
            .take_if(|stated| *stated == placement.length(Target::Instruction(index)));
        overrides
            .next_length
            .take_if(|stated| *stated == next_length);
        overrides
            .prefetch
            .take_if(|stated| *stated == (next_length != 0));
        if let Some(Branch::Jump { target, .. }) = &mut instruction.branch {
            *target = placement.target(placement.word(*target));
            overrides
                .target_length
                .take_if(|stated| *stated == placement.length(*target));
        }
    }
}

/// Checks that each instruction has an encoding that says what it says. If one has not, returns its
/// index and the slot at fault.
pub fn validate(instructions: &[Instruction]) -> Result<(), (usize, Slot)> {
    let mut decoded = Vec::with_capacity(instructions.len());
    let mut here = 0;
    for (index, words) in encode(instructions).enumerate() {
        if measure(words[0]).0 != words.len() {
            return Err((index, Slot::Control));
        }
        decoded.push(decode_one(&words, here));
        here += words.len();
    }
    resolve(&mut decoded);
    match instructions
        .iter()
        .zip(&decoded)
        .position(|(meant, got)| meant != got)
    {
        None => Ok(()),
        Some(index) => Err((
            index,
            first_difference(&instructions[index], &decoded[index]),
        )),
    }
}

fn first_difference(a: &Instruction, b: &Instruction) -> Slot {
    let differs = |slot| match slot {
        _ if a.overrides.bits.get(&slot) != b.overrides.bits.get(&slot) => true,
        Slot::Varying => a.varying != b.varying,
        Slot::Sampler => a.sampler != b.sampler,
        Slot::Load => a.load != b.load,
        Slot::Store => a.store != b.store,
        Slot::Branch => {
            a.branch != b.branch || a.overrides.target_length != b.overrides.target_length
        }
        unit => a.alu(unit) != b.alu(unit),
    };
    Slot::OPTIONAL
        .into_iter()
        .chain([Slot::Padding])
        .find(|&slot| differs(slot))
        .unwrap_or(Slot::Control)
}

/// For each slot with reserved bits that do not have their usual value, those bits.
pub fn disturbed_bits(instruction: &Instruction) -> impl Iterator<Item = (Slot, u128)> {
    let disturbed = |(&slot, &flipped): (&Slot, &u128)| match slot {
        Slot::Control => Some((slot, flipped)),
        _ => {
            let bits = slots::encode(instruction, slot, Link::default())? ^ flipped;
            Some((slot, Fields::recognise(slot, bits)?.disturbed_bits()))
        }
    };
    instruction
        .overrides
        .bits
        .iter()
        .filter_map(disturbed)
        .filter(|&(_, bits)| bits != 0)
}

/// How many of these words are the program: up to the instruction that says that none follows.
/// The count exceeds the words if they end first.
pub fn program_length(mut words: impl Iterator<Item = u32>) -> usize {
    let mut total = 0;
    while let Some(control) = words.next() {
        let (length, continues) = measure(control);
        total += length;
        if !continues {
            break;
        }
        for _ in 1..length {
            words.next();
        }
    }
    total
}
