//! Parses one instruction, in the spelling of Mesa 22.3, 25.0 or 26.1, by the templates that print
//! it.

use std::sync::LazyLock;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{map_opt, opt};
use nom::sequence::{delimited, preceded};
use rustc_hash::FxHashMap;

use super::template::{self, COMPONENTS, Piece};
use super::token::{self, Floats, Parsed, number, one_named, symbol, word};
use crate::error::excerpt;
use crate::ir3::encoding::place::Slot;
use crate::ir3::encoding::table::{ROWS, Row};
use crate::ir3::{Flags, Indexing, Instruction, Kind, Modifiers, Opcode, Operand, Profile, Type};

/// What precedes a mnemonic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prefixes {
    flags: Flags,
    repeat: u8,
    nops: u8,
}

impl Prefixes {
    /// Adds those that `input` starts with, and returns the rest.
    pub fn read<'a>(&mut self, mut input: &'a str) -> &'a str {
        let count =
            |opening, input| delimited(symbol(opening), number::<u8>, symbol(")")).parse(input);
        while input.trim_ascii_start().starts_with('(') {
            if let Ok((rest, flag)) = one_named(&template::PREFIXES, input) {
                input = rest;
                self.flags |= flag;
            } else if let Ok(found) = count("(rpt", input) {
                (input, self.repeat) = found;
            } else if let Ok(found) = count("(nop", input) {
                (input, self.nops) = found;
            } else {
                break;
            }
        }
        input.trim_ascii_start()
    }
}

/// An instruction as the text has it.
pub struct Statement<'a> {
    pub instruction: Instruction,
    /// The label of its target, which is not yet in its `offset`.
    pub label: Option<&'a str>,
    /// What follows it on the line: nothing, or the prefixes of the next instruction.
    pub rest: &'a str,
}

/// Parses the instruction whose mnemonic starts `input`.
pub fn statement<'a>(
    profile: &Profile,
    prefixes: Prefixes,
    input: &'a str,
) -> Result<Statement<'a>, String> {
    let attempt = |row: &'static Row| {
        let Prefixes {
            flags,
            repeat,
            nops,
        } = prefixes;
        let instruction = Instruction {
            flags,
            repeat,
            nops,
            ..Instruction::new(row.opcode)
        };
        let mut reader = Reader {
            input,
            instruction,
            syntax: &row.syntax,
            label: None,
            open_widths: 0,
            has_old_byte_type: false,
        };
        (reader.read_all(), reader)
    };
    let may_fit =
        |row: &&&Row| row.syntax[0] != Piece::Name || input.starts_with(row.opcode.mnemonic());
    for row in rows_for(input)
        .iter()
        .filter(|row| row.generations.contains(&profile.generation))
        .filter(may_fit)
    {
        if let (Ok(()), reader) = attempt(row) {
            return reader.finish(profile);
        }
    }

    // The attempt that got furthest tells best what was meant.
    let attempts = rows_for(input)
        .iter()
        .map(|&row| (row.opcode, attempt(row)));
    Err(
        match attempts.min_by_key(|(_, (result, reader))| (result.is_err(), reader.input.len())) {
            Some((opcode, (Ok(()), _))) => format!("{} has no {opcode} of this form", profile.name),
            Some((opcode, (Err(expected), reader))) if reader.input.len() < input.len() => {
                match reader.input.trim() {
                    "" => format!("{opcode}: expected {expected}, found the end of the line"),
                    rest => format!("{opcode}: expected {expected}, found `{}`", excerpt(rest)),
                }
            }
            _ => {
                let mnemonic = input
                    .split([' ', '\t', '('])
                    .next()
                    .filter(|word| !word.is_empty());
                format!(
                    "unknown instruction `{}`",
                    excerpt(mnemonic.unwrap_or(input))
                )
            }
        },
    )
}

pub fn starts_with_mnemonic(input: &str) -> bool {
    !rows_for(input).is_empty()
}

fn first_word(text: &str) -> &str {
    &text[..text
        .bytes()
        .position(|byte| matches!(byte, b'.' | b' ' | b'\t' | b'('))
        .unwrap_or(text.len())]
}

/// The rows whose mnemonic has the first word of `input`. Longer ones come first, as a shorter may
/// be the start of one.
fn rows_for(input: &str) -> &'static [&'static Row] {
    static BY_WORD: LazyLock<FxHashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
        let mut by_word: FxHashMap<_, Vec<&Row>> = FxHashMap::default();
        for row in ROWS.iter() {
            let spellings = if row.opcode == Opcode::Mov {
                &["cov", "mova", "mova1"][..]
            } else {
                &[]
            };
            for word in spellings
                .iter()
                .copied()
                .chain([first_word(row.opcode.mnemonic())])
            {
                by_word.entry(word).or_default().push(row);
            }
        }
        for rows in by_word.values_mut() {
            rows.sort_by_key(|row| std::cmp::Reverse(row.opcode.mnemonic().len()));
        }
        by_word
    });
    BY_WORD.get(first_word(input)).map_or(&[], Vec::as_slice)
}

/// One attempt to read a line by one template.
struct Reader<'a> {
    input: &'a str,
    instruction: Instruction,
    syntax: &'static [Piece],
    label: Option<&'a str>,
    /// The operands whose width the text may leave out, as [`Instruction::settle`] takes them.
    open_widths: u8,
    has_old_byte_type: bool,
}

impl<'a> Reader<'a> {
    /// On failure, returns what was expected at `self.input`.
    fn read_all(&mut self) -> Result<(), Expected> {
        for &piece in self.syntax {
            self.piece(piece).ok_or(Expected(Some(piece)))?;
        }
        if matches!(self.instruction.opcode, Opcode::Predt | Opcode::Predf) {
            // Mesa 22.3 prints the predicate, which is no part of the encoding.
            self.take(word("p0.x"));
        }
        if Prefixes::default().read(self.input).is_empty() {
            Ok(())
        } else {
            Err(Expected(None))
        }
    }

    fn finish(self, profile: &Profile) -> Result<Statement<'a>, String> {
        let mut instruction = self.instruction;
        if instruction.is_mova() && instruction.srcs[0].has(Modifiers::REPEAT) {
            instruction.srcs[0].modifiers.remove(Modifiers::REPEAT);
            instruction.flags |= Flags::UNIFORM;
        }
        if matches!(instruction.opcode, Opcode::BaryF | Opcode::FlatB) && instruction.repeat == 0 {
            // Mesa 25.0 prints their `(nopN)` as the `(r)` bits that hold it.
            for (source, nops) in instruction
                .srcs
                .iter_mut()
                .zip([1, 2])
                .filter(|(source, _)| source.has(Modifiers::REPEAT))
            {
                source.modifiers.remove(Modifiers::REPEAT);
                instruction.nops |= nops;
            }
        }
        let instruction = match instruction.raw_word() {
            // A raw word is given its meaning, unless that would change its bits.
            Some(word) => Some(Instruction::decode(profile, word))
                .filter(|decoded| decoded.encode(profile) == Ok(word))
                .unwrap_or(instruction),
            None => {
                instruction
                    .settle(profile, self.open_widths)
                    .map_err(|error| error.to_string())?
                    .1
            }
        };
        Ok(Statement {
            instruction,
            label: self.label,
            rest: self.input,
        })
    }

    /// Runs a parser, and advances only if it succeeds.
    fn take<T>(&mut self, mut parser: impl Parser<&'a str, Output = T, Error = ()>) -> Option<T> {
        let (rest, value) = parser.parse(self.input).ok()?;
        self.input = rest;
        Some(value)
    }

    fn named<T: Copy>(&mut self, names: &[(&'static str, T)]) -> Option<T> {
        self.take(|input| one_named(names, input))
    }

    /// Mesa 22.3 calls `u8_32` `s8`, and takes its register for a half one.
    fn data_type(&mut self) -> Option<Type> {
        self.named(&template::TYPES).or_else(|| {
            self.take(symbol("s8"))?;
            self.has_old_byte_type = true;
            Some(Type::U8In32)
        })
    }

    fn piece(&mut self, piece: Piece) -> Option<()> {
        match piece {
            Piece::Literal(text) => self.literal(text)?,
            Piece::Name => self.take(word(self.instruction.opcode.mnemonic()))?,
            Piece::Move => self.move_name()?,
            Piece::Flag(_) => self.flags(),
            Piece::Choice(flag, set, clear) => {
                let is_set =
                    self.take(alt((word(set).map(|()| true), word(clear).map(|()| false))))?;
                self.instruction.flags.set(flag, is_set);
            }
            Piece::Operand(slot) => self.operand(slot)?,
            Piece::Bare(slot) => {
                self.open_widths |= 1
                    << if let Slot::Src(index) = slot {
                        index
                    } else {
                        4
                    };
                self.operand(slot)?;
            }
            Piece::Number(field) => {
                let value = self.take(token::integer)?;
                field.set(&mut self.instruction, value)?;
            }
            Piece::SignedOffset => self.instruction.offset = self.take(token::offset).unwrap_or(0),
            Piece::OptionalOffset => {
                let offset = self.take(token::offset);
                self.instruction
                    .flags
                    .set(Flags::IMMEDIATE_OFFSET, offset.is_some());
                self.instruction.offset = offset.unwrap_or(0);
            }
            Piece::Target => match self.take(token::identifier) {
                Some(label) => self.label = Some(label),
                None => self.instruction.offset = self.take(number)?,
            },
            Piece::Type => self.instruction.ty = self.data_type()?,
            Piece::SourceType => self.instruction.src_type = self.data_type()?,
            Piece::AliasType => self.instruction.ty = self.named(&template::ALIAS_TYPES)?,
            Piece::FloatByWidth => {
                self.instruction.ty = if self.instruction.dst.half {
                    Type::F16
                } else {
                    Type::F32
                }
            }
            Piece::ResultInData => self.instruction.dst = self.instruction.data(),
            Piece::Condition => self.instruction.condition = self.named(&template::CONDITIONS)?,
            Piece::Rounding => {
                self.instruction.rounding = self.named(&template::ROUNDINGS).unwrap_or_default();
            }
            Piece::MaskWidth => {
                let width = self
                    .take(number::<u32>)
                    .filter(|width| width.is_multiple_of(u32::BITS))?;
                self.instruction.repeat = (width / u32::BITS).checked_sub(1)?.try_into().ok()?;
            }
            Piece::Indexing => self.instruction.indexing = self.named(&template::INDEXINGS)?,
            Piece::Set => {
                self.instruction.descriptor_set = self.take(preceded(symbol(".base"), number));
            }
            Piece::ConstIndex => self.instruction.dst = Operand::new(self.take(const_index)?),
            Piece::ScaledIndex => {
                let scale = template::type_shift(self.instruction.ty);
                let index = self.take(|input| token::scaled_index(input, scale))?;
                (
                    self.instruction.srcs[3],
                    self.instruction.shift,
                    self.instruction.offset,
                ) = index;
            }
            // The word is the whole instruction, and would drop a prefix.
            Piece::Word if !self.instruction.flags.is_empty() || self.instruction.slots() > 1 => {
                return None;
            }
            Piece::Word => self.instruction = Instruction::raw(self.take(token::unsigned)?),
            _ => self.texture_piece(piece)?,
        }
        Some(())
    }

    fn texture_piece(&mut self, piece: Piece) -> Option<()> {
        let index = |prefix| preceded((symbol(","), symbol(prefix)), number::<u8>);
        match piece {
            Piece::TextureType if !self.instruction.has(Flags::RESIDENCY) => {
                let name = |input| one_named(&template::TYPES, input);
                self.instruction.ty = self.take(delimited(symbol("("), name, symbol(")")))?;
            }
            Piece::Mask => {
                for (bit, letter) in COMPONENTS.into_iter().enumerate() {
                    let found = self.take(nom::character::complete::char(letter));
                    self.instruction.mask |= u8::from(found.is_some()) << bit;
                }
            }
            Piece::S2en if self.take(word(".s2en")).is_some() => {
                let indexing = self.take(preceded(symbol("."), |input| {
                    one_named(&template::INDEXINGS[1..], input)
                }));
                self.instruction.indexing = indexing.unwrap_or(Indexing::Uniform);
            }
            Piece::OptionalSecond
                if self
                    .instruction
                    .flags
                    .intersects(Flags::OFFSETS | Flags::CLAMP) =>
            {
                self.literal(",")?;
                self.operand(Slot::Src(1))?;
            }
            Piece::Sampler => self.instruction.sampler = self.take(index("s#")).unwrap_or(0),
            Piece::Texture => self.instruction.texture = self.take(index("t#")).unwrap_or(0),
            Piece::TextureRegisters => {
                if self.instruction.indexing != Indexing::Immediate {
                    self.literal(",")?;
                    self.operand(Slot::Src(2))?;
                }
                let uses_a1 = self.take((symbol(","), word("a1.x"))).is_some();
                self.instruction.flags.set(Flags::A1, uses_a1);
            }
            _ => {}
        }
        Some(())
    }

    /// Blanks are optional wherever the template has them, and allowed around punctuation.
    fn literal(&mut self, text: &'static str) -> Option<()> {
        let mut characters = text.chars().filter(|&character| character != ' ');
        self.input = characters.try_fold(self.input, |input, next| {
            input.trim_ascii_start().strip_prefix(next)
        })?;
        Some(())
    }

    /// Reads the template's flags in any order.
    fn flags(&mut self) {
        let mut flags = self.syntax.iter().filter_map(|&piece| {
            if let Piece::Flag(flag) = piece {
                Some(flag)
            } else {
                None
            }
        });
        let all = flags.clone();
        while self.input.trim_ascii_start().starts_with(['.', '('])
            && let Some(flag) = flags.next()
        {
            if template::spelling(flag)
                .and_then(|name| self.take(word(name)))
                .is_some()
            {
                self.instruction.flags |= flag;
                flags = all.clone();
            }
        }
    }

    fn move_name(&mut self) -> Option<()> {
        if let Some(ty) = self.take(alt((
            word("mova").map(|()| Type::S16),
            word("mova1").map(|()| Type::U16),
        ))) {
            let uniform = self.take(word(".u")).is_some();
            self.instruction.flags.set(Flags::UNIFORM, uniform);
            self.instruction.src_type = ty;
            self.instruction.ty = ty;
            return Some(());
        }
        self.take(alt((symbol("mov."), symbol("cov."))))?;
        self.piece(Piece::SourceType)?;
        self.piece(Piece::Type)
    }

    fn operand(&mut self, slot: Slot) -> Option<()> {
        // Mesa takes `(sat)` here on every instruction, also where it prints it as a prefix.
        if slot == Slot::Dst && self.take(symbol("(sat)")).is_some() {
            self.instruction.flags |= Flags::SAT;
        }
        let floats = match self.instruction.opcode.category() {
            1 => Floats::Bits {
                half: self.instruction.src_type.bytes() < 4,
            },
            7 => Floats::Bits {
                half: self.instruction.ty.is_half(),
            },
            _ => Floats::Table,
        };
        let operand = self.take(|input| {
            let (input, modifiers) = token::modifiers(input);
            let (rest, operand) =
                token::storage(input).or_else(|_| token::immediate(input, floats))?;
            Ok((rest, operand.with(modifiers)))
        })?;
        let is_really_full = self.has_old_byte_type && self.instruction.opcode.category() == 6;
        slot.set(
            &mut self.instruction,
            if is_really_full {
                operand.with_half(false)
            } else {
                operand
            },
        )
    }
}

fn const_index(input: &str) -> Parsed<'_, Kind> {
    let from_a1 = map_opt(preceded(symbol("a1.x"), opt(token::offset)), |offset| {
        offset.unwrap_or(0).try_into().ok()
    });
    alt((from_a1.map(Kind::ConstAtA1), number.map(Kind::Const))).parse(input)
}

/// The piece at which reading failed, or `None` for the end of the line.
struct Expected(Option<Piece>);

impl std::fmt::Display for Expected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.0 {
            None => "the end of the line",
            Some(Piece::Literal(text)) => return write!(f, "`{}`", text.trim()),
            Some(Piece::Choice(_, set, clear)) => return write!(f, "`{set}` or `{clear}`"),
            Some(Piece::Move) => "two types, as in mov.u32u32",
            Some(Piece::Type | Piece::SourceType | Piece::AliasType | Piece::TextureType) => {
                "a type"
            }
            Some(Piece::Condition) => "lt, le, gt, ge, eq or ne",
            Some(Piece::Indexing) => "imm, uniform or nonuniform",
            Some(Piece::Target) => "a label or a distance",
            Some(Piece::Number(_) | Piece::MaskWidth | Piece::Word | Piece::ConstIndex) => {
                "a number in range"
            }
            Some(_) => "an operand",
        })
    }
}
