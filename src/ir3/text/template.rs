//! The `text` templates of the tables, and the spellings that the printer and the parser share.

use crate::ir3::encoding::place::{Number, Slot};
use crate::ir3::{Condition, Flags, Indexing, Rounding, Type};

/// Literal text, or a `{placeholder}`. Unless it says otherwise, a placeholder is its variant's
/// name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(&'static str),
    /// The mnemonic.
    Name,
    /// `mov.TT`, `cov.TT`, `mova` or `mova1`.
    Move,
    /// `{SAT}`: the flag's spelling, if it is set.
    Flag(Flags),
    /// `{TYPED?.typed:.untyped}`.
    Choice(Flags, &'static str, &'static str),
    /// `{dst}`, `{src0}`.
    Operand(Slot),
    /// `{dst:bare}`: Mesa prints no `h` here.
    Bare(Slot),
    /// `{count}`, `{offset}`.
    Number(Number),
    /// `{+offset}`: signed, and left out if 0.
    SignedOffset,
    /// `+N`, if [`Flags::IMMEDIATE_OFFSET`] is set.
    OptionalOffset,
    /// A label, or a distance.
    Target,
    Type,
    SourceType,
    AliasType,
    /// `(f32)`, which `.rck` replaces.
    TextureType,
    /// No text: the type is the float as wide as the destination.
    FloatByWidth,
    /// No text: the data register is the destination too.
    ResultInData,
    Condition,
    Rounding,
    /// The letters of a write mask.
    Mask,
    /// The bits that `movmsk` writes.
    MaskWidth,
    /// `imm`, `uniform` or `nonuniform`.
    Indexing,
    /// `.s2en.uniform` or `.s2en.nonuniform`, if a register picks the texture.
    S2en,
    /// `.baseN`, if the descriptor is bindless.
    Set,
    /// `, src1`, if `.o` or `.clp` asks for it.
    OptionalSecond,
    /// `, s#N`, if the instruction holds it.
    Sampler,
    /// `, t#N`, if the instruction holds it.
    Texture,
    /// The `.s2en` register and `a1.x`, where they are used.
    TextureRegisters,
    /// `N` or `a1.x+N`.
    ConstIndex,
    /// The shifted index and offset of `ldg.a` and `stg.a` on a6xx.
    ScaledIndex,
    /// The 64 bits of `raw`.
    Word,
}

/// The flags that may precede a mnemonic, in the order of printing. `(ul)` follows the repeat.
pub const PREFIXES: [(&str, Flags); 9] = [
    ("(sy)", Flags::SY),
    ("(ss)", Flags::SS),
    ("(eq)", Flags::EQ),
    ("(jp)", Flags::JP),
    ("(eolm)", Flags::EOLM),
    ("(eogm)", Flags::EOGM),
    ("(eostsc)", Flags::EOSTSC),
    ("(sat)", Flags::SAT),
    ("(ul)", Flags::UL),
];

const SUFFIXES: [(&str, Flags); 15] = [
    ("(ei)", Flags::EI),
    (".u", Flags::UNIFORM),
    (".3d", Flags::THREE_D),
    (".a", Flags::ARRAY),
    (".s", Flags::SHADOW),
    (".o", Flags::OFFSETS),
    (".p", Flags::PROJECT),
    (".clp", Flags::CLAMP),
    (".v", Flags::VECTOR),
    (".1d", Flags::ONE_D),
    (".rck", Flags::RESIDENCY),
    (".g", Flags::GLOBAL),
    (".l", Flags::LOCAL),
    (".r", Flags::READ),
    (".w", Flags::WRITE),
];

/// `u8_32` precedes `u8`, so that the first match is the longest.
pub const TYPES: [(&str, Type); 9] = [
    ("f16", Type::F16),
    ("f32", Type::F32),
    ("u16", Type::U16),
    ("u32", Type::U32),
    ("s16", Type::S16),
    ("s32", Type::S32),
    ("u8_32", Type::U8In32),
    ("u8", Type::U8),
    ("u64", Type::U64),
];

pub const ALIAS_TYPES: [(&str, Type); 4] = [
    ("f16", Type::F16),
    ("f32", Type::F32),
    ("b16", Type::U16),
    ("b32", Type::U32),
];

pub const CONDITIONS: [(&str, Condition); 6] = [
    ("lt", Condition::Lt),
    ("le", Condition::Le),
    ("gt", Condition::Gt),
    ("ge", Condition::Ge),
    ("eq", Condition::Eq),
    ("ne", Condition::Ne),
];

pub const ROUNDINGS: [(&str, Rounding); 3] = [
    ("(even)", Rounding::Even),
    ("(pos_infinity)", Rounding::Up),
    ("(neg_infinity)", Rounding::Down),
];

pub const INDEXINGS: [(&str, Indexing); 3] = [
    ("imm", Indexing::Immediate),
    ("uniform", Indexing::Uniform),
    ("nonuniform", Indexing::NonUniform),
];

pub const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// The spelling of `value` in one of the lists above; empty if it has none.
pub fn name_in<T: PartialEq>(names: &[(&'static str, T)], value: T) -> &'static str {
    names
        .iter()
        .find(|(_, named)| *named == value)
        .map_or("", |(name, _)| name)
}

/// The spelling of a single flag.
pub fn spelling(flag: Flags) -> Option<&'static str> {
    PREFIXES
        .iter()
        .chain(&SUFFIXES)
        .find(|(_, named)| *named == flag)
        .map(|(name, _)| *name)
}

/// By how much `ldg.a` and `stg.a` on a6xx shift an index to turn it into bytes.
pub fn type_shift(ty: Type) -> u8 {
    ty.bytes().ilog2() as u8
}

/// Splits a template into its pieces.
pub fn parse(mut template: &'static str) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while !template.is_empty() {
        let (piece, rest) = match template.strip_prefix('{') {
            Some(opened) => opened
                .split_once('}')
                .and_then(|(name, rest)| Some((placeholder(name)?, rest)))?,
            None => {
                let (literal, rest) =
                    template.split_at(template.find('{').unwrap_or(template.len()));
                (Piece::Literal(literal), rest)
            }
        };
        pieces.push(piece);
        template = rest;
    }
    Some(pieces)
}

fn placeholder(name: &'static str) -> Option<Piece> {
    if let Some((flag, spellings)) = name.split_once('?') {
        let (set, clear) = spellings.split_once(':')?;
        return Some(Piece::Choice(Flags::from_name(flag)?, set, clear));
    }
    if let Some(slot) = name.strip_suffix(":bare") {
        return Slot::from_name(slot).map(Piece::Bare);
    }
    Some(match name {
        "name" => Piece::Name,
        "move" => Piece::Move,
        "+offset" => Piece::SignedOffset,
        "optional_offset" => Piece::OptionalOffset,
        "target" => Piece::Target,
        "type" => Piece::Type,
        "source_type" => Piece::SourceType,
        "alias_type" => Piece::AliasType,
        "texture_type" => Piece::TextureType,
        "float_by_width" => Piece::FloatByWidth,
        "result_in_data" => Piece::ResultInData,
        "condition" => Piece::Condition,
        "rounding" => Piece::Rounding,
        "mask" => Piece::Mask,
        "mask_width" => Piece::MaskWidth,
        "indexing" => Piece::Indexing,
        "s2en" => Piece::S2en,
        "set" => Piece::Set,
        "optional_second" => Piece::OptionalSecond,
        "sampler" => Piece::Sampler,
        "texture" => Piece::Texture,
        "texture_registers" => Piece::TextureRegisters,
        "const_index" => Piece::ConstIndex,
        "scaled_index" => Piece::ScaledIndex,
        "word" => Piece::Word,
        _ => (Slot::from_name(name).map(Piece::Operand))
            .or_else(|| Number::from_name(name).map(Piece::Number))
            .or_else(|| Flags::from_name(name).map(Piece::Flag))?,
    })
}
