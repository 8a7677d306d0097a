//! Prints instructions as Mesa 26.1 does.
//!
//! Where Mesa's text would lose bits that matter (a NaN's payload, `(r)` on a move's immediate, an
//! offset of 0 that is in use), they are printed, so that the text always assembles to the same
//! instruction.

use std::fmt::{self, Formatter, Write};

use super::float;
use super::template::{self, COMPONENTS, Piece, name_in};
use crate::ir3::encoding::place::Slot;
use crate::ir3::encoding::{row_for, table};
use crate::ir3::{Flags, Indexing, Instruction, Kind, Modifiers, Opcode, Operand, Profile, Type};

/// Mesa prints a `u32` immediate in hex above this.
const LARGEST_DECIMAL: u32 = 0x1000;

/// An instruction, ready to print.
pub struct Printed<'a> {
    pub instruction: &'a Instruction,
    pub profile: &'a Profile,
    /// The index of its target, if that has a label.
    pub label: Option<usize>,
}

/// The start of the name of a branch target's label.
pub fn label_prefix(branch: Opcode) -> &'static str {
    if branch == Opcode::Call { "fxn" } else { "l" }
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let syntax = &row_for(opcode, self.profile)
            .unwrap_or(table::rows_of(opcode)[0])
            .syntax;
        self.prefixes(f, syntax)?;
        for &piece in syntax {
            self.piece(f, piece)?;
        }
        Ok(())
    }
}

impl Printed<'_> {
    fn prefixes(&self, f: &mut Formatter<'_>, syntax: &[Piece]) -> fmt::Result {
        let instruction = self.instruction;
        for (name, flag) in template::PREFIXES {
            if instruction.has(flag) && flag != Flags::UL && !syntax.contains(&Piece::Flag(flag)) {
                f.write_str(name)?;
            }
        }
        if instruction.repeat > 0 && !syntax.contains(&Piece::MaskWidth) {
            write!(f, "(rpt{})", instruction.repeat)?;
        }
        if instruction.nops > 0 {
            write!(f, "(nop{}) ", instruction.nops)?;
        }
        self.piece(f, Piece::Flag(Flags::UL))
    }

    fn piece(&self, f: &mut Formatter<'_>, piece: Piece) -> fmt::Result {
        let i = self.instruction;
        let type_name = |ty| name_in(&template::TYPES, ty);
        // With `a1.x`, one of the two indices is in that register.
        let holds_index = |in_a1| i.indexing == Indexing::Immediate && !(i.has(Flags::A1) && in_a1);
        match piece {
            Piece::Literal(text) => f.write_str(text),
            Piece::Name => f.write_str(i.opcode.mnemonic()),
            Piece::Move if i.is_mova() => write!(
                f,
                "{}{}",
                i.name(),
                if i.has(Flags::UNIFORM) { ".u" } else { "" }
            ),
            Piece::Move => write!(
                f,
                "{}.{}{}",
                i.name(),
                type_name(i.src_type),
                type_name(i.ty)
            ),
            Piece::Flag(flag) if i.has(flag) => {
                f.write_str(template::spelling(flag).unwrap_or_default())
            }
            Piece::Choice(flag, set, clear) => f.write_str(if i.has(flag) { set } else { clear }),
            Piece::Operand(slot) => self.operand(f, slot),
            Piece::Bare(slot) => self.storage(f, slot.get(i), false),
            Piece::Number(number) => write!(f, "{}", number.get(i)),
            Piece::SignedOffset if i.offset != 0 => write!(f, "{:+}", i.offset),
            Piece::OptionalOffset if i.has(Flags::IMMEDIATE_OFFSET) => write!(f, "{:+}", i.offset),
            Piece::Target => match self.label {
                Some(target) => write!(f, "{}{target}", label_prefix(i.opcode)),
                None => write!(f, "{}", i.offset),
            },
            Piece::Type => f.write_str(type_name(i.ty)),
            Piece::SourceType => f.write_str(type_name(i.src_type)),
            Piece::AliasType => f.write_str(name_in(&template::ALIAS_TYPES, i.ty)),
            Piece::TextureType if !i.has(Flags::RESIDENCY) => write!(f, "({})", type_name(i.ty)),
            Piece::Condition => f.write_str(name_in(&template::CONDITIONS, i.condition)),
            Piece::Rounding => f.write_str(name_in(&template::ROUNDINGS, i.rounding)),
            Piece::Mask => {
                for bit in (0..4).filter(|bit| i.mask >> bit & 1 != 0) {
                    f.write_char(COMPONENTS[bit])?;
                }
                Ok(())
            }
            Piece::MaskWidth => write!(f, "{}", u32::from(i.issues()) * u32::BITS),
            Piece::Indexing => f.write_str(name_in(&template::INDEXINGS, i.indexing)),
            Piece::S2en if i.indexing != Indexing::Immediate => {
                write!(f, ".s2en.{}", name_in(&template::INDEXINGS, i.indexing))
            }
            Piece::Set => match i.descriptor_set {
                Some(set) => write!(f, ".base{set}"),
                None => Ok(()),
            },
            Piece::OptionalSecond => self.further_operand(f, Slot::Src(1)),
            Piece::Sampler if holds_index(self.profile.generation >= 7) => {
                write!(f, ", s#{}", i.sampler)
            }
            Piece::Texture if holds_index(self.profile.generation < 7) => {
                write!(f, ", t#{}", i.texture)
            }
            Piece::TextureRegisters => {
                self.further_operand(f, Slot::Src(2))?;
                f.write_str(if i.has(Flags::A1) { ", a1.x" } else { "" })
            }
            Piece::ConstIndex => match i.dst.kind {
                Kind::ConstAtA1(0) => f.write_str("a1.x"),
                Kind::ConstAtA1(offset) => write!(f, "a1.x+{offset}"),
                Kind::Const(index) => write!(f, "{index}"),
                _ => write!(f, "{}", i.dst),
            },
            Piece::ScaledIndex => self.scaled_index(f),
            Piece::Word => write!(f, "0x{:X}", i.raw_word().unwrap_or_default()),
            Piece::Flag(_)
            | Piece::SignedOffset
            | Piece::OptionalOffset
            | Piece::TextureType
            | Piece::S2en => Ok(()),
            Piece::Sampler | Piece::Texture | Piece::FloatByWidth | Piece::ResultInData => Ok(()),
        }
    }

    fn further_operand(&self, f: &mut Formatter<'_>, slot: Slot) -> fmt::Result {
        if slot.get(self.instruction).is_none() {
            Ok(())
        } else {
            f.write_str(", ").and_then(|()| self.operand(f, slot))
        }
    }

    fn scaled_index(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let &Instruction {
            offset,
            shift,
            ty,
            srcs: [.., index],
            ..
        } = self.instruction;
        match (shift, offset, template::type_shift(ty)) {
            (0, 0, 0) => write!(f, "{index}"),
            (0, _, 0) => write!(f, "{index}+{offset}"),
            (_, 0, scale) => write!(f, "({index}<<{})", shift.saturating_add(scale)),
            (0, _, scale) => write!(f, "(({index}+{offset})<<{scale})"),
            (_, _, scale) => write!(f, "((({index}<<{shift})+{offset})<<{scale})"),
        }
    }

    fn operand(&self, f: &mut Formatter<'_>, slot: Slot) -> fmt::Result {
        let instruction = self.instruction;
        let mut operand = slot.get(instruction);
        let category = instruction.opcode.category();
        let is_source = matches!(slot, Slot::Src(_));
        if instruction.is_mova() {
            match operand.kind {
                _ if !is_source => return write!(f, "{operand}"),
                Kind::Immediate(_) => {}
                _ => operand
                    .modifiers
                    .set(Modifiers::REPEAT, instruction.has(Flags::UNIFORM)),
            }
        }
        self.modifiers(f, operand.modifiers)?;
        let half = match (category, operand.kind) {
            (_, Kind::Immediate(bits)) => return self.immediate(f, bits, operand.half),
            (1, _) if instruction.opcode != Opcode::MovaR => {
                if is_source {
                    instruction.src_type
                } else {
                    instruction.ty
                }
                .bytes()
                    < 4
            }
            (2..=4, Kind::Null(_)) => operand.half && is_source,
            (_, Kind::Address(_)) => false,
            _ => operand.half,
        };
        self.storage(f, operand, half)
    }

    fn modifiers(&self, f: &mut Formatter<'_>, modifiers: Modifiers) -> fmt::Result {
        let category = self.instruction.opcode.category();
        let sign = match (
            modifiers.contains(Modifiers::NEG),
            modifiers.contains(Modifiers::ABS),
        ) {
            (true, _) if category == 0 => "!",
            (true, true) => "(absneg)",
            (true, false) => "(neg)",
            (false, true) => "(abs)",
            (false, false) => "",
        };
        let repeat = if modifiers.contains(Modifiers::REPEAT) {
            "(r)"
        } else {
            ""
        };
        let last = if modifiers.contains(Modifiers::LAST) {
            "(last)"
        } else {
            ""
        };
        let order = if category == 3 {
            [sign, repeat, last]
        } else {
            [last, sign, repeat]
        };
        for text in order {
            f.write_str(text)?;
        }
        Ok(())
    }

    fn storage(&self, f: &mut Formatter<'_>, operand: Operand, half: bool) -> fmt::Result {
        f.write_str(if half { "h" } else { "" })?;
        let shows_zero = self.instruction.opcode.category() == 3;
        match operand.kind {
            Kind::RelativeGpr(0) if !shows_zero => f.write_str("r<a0.x>"),
            Kind::RelativeConst(0) if !shows_zero => f.write_str("c<a0.x>"),
            Kind::Address(component) => write!(f, "a0.{}", COMPONENTS[usize::from(component) % 4]),
            _ => write!(
                f,
                "{}",
                Operand {
                    half: false,
                    ..operand
                }
            ),
        }
    }

    fn immediate(&self, f: &mut Formatter<'_>, bits: u32, half: bool) -> fmt::Result {
        let instruction = self.instruction;
        let category = instruction.opcode.category();
        match (
            category,
            if category == 1 {
                instruction.src_type
            } else {
                instruction.ty
            },
        ) {
            _ if instruction.opcode == Opcode::MovaR => write!(f, "{bits}"),
            (1 | 7, Type::F16) => write!(f, "h({})", float::spell(bits, true)),
            (1 | 7, Type::F32) => write!(f, "({})", float::spell(bits, false)),
            (7, Type::U16) => write!(f, "h({bits:#x})"),
            (7, _) => write!(f, "({bits:#x})"),
            (1, Type::U32) if bits > LARGEST_DECIMAL => write!(f, "{bits:#x}"),
            (1, Type::S16) => write!(f, "{}", bits as i16),
            (2 | 4, _) if half => write!(f, "h({})", bits.cast_signed()),
            (1, Type::S32) | (2..=4, _) => write!(f, "{}", bits.cast_signed()),
            _ => write!(f, "{bits}"),
        }
    }
}
