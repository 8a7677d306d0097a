//! The small parsers that instructions and directives are made of. Each skips leading blanks.

use half::f16;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::character::complete::{char, hex_digit1, space0, u16 as decimal_u16, u64 as decimal_u64};
use nom::combinator::{fail, map_opt, map_res, not, opt, recognize, value, verify};
use nom::number::complete::recognize_float;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::template::COMPONENTS;
use crate::ir3::{FLOAT_TABLE, Kind, Modifiers, Operand};

/// The rest of the input and a value. Callers word their own errors.
pub type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// Exactly this text.
pub fn symbol<'a>(text: &'static str) -> impl Parser<&'a str, Output = (), Error = ()> {
    value((), (space0, tag(text)))
}

/// This text, unless it is only the start of a longer word.
pub fn word<'a>(text: &'static str) -> impl Parser<&'a str, Output = (), Error = ()> {
    let continues = move |next: char| text.ends_with(is_word_character) && is_word_character(next);
    terminated(symbol(text), not(take_while1(continues)))
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The value of the first name in the list that the input starts with.
pub fn one_named<'a, T: Copy>(names: &[(&'static str, T)], input: &'a str) -> Parsed<'a, T> {
    let input = input.trim_ascii_start();
    names
        .iter()
        .find_map(|&(name, value)| Some((input.strip_prefix(name)?, value)))
        .ok_or(nom::Err::Error(()))
}

pub fn identifier(input: &str) -> Parsed<'_, &str> {
    let first = take_while1(|first: char| first.is_ascii_alphabetic() || first == '_');
    preceded(space0, recognize((first, take_while(is_word_character)))).parse(input)
}

/// A decimal or hexadecimal number.
pub fn unsigned(input: &str) -> Parsed<'_, u64> {
    let hexadecimal = map_res(preceded(tag("0x"), hex_digit1), |digits| {
        u64::from_str_radix(digits, 16)
    });
    preceded(
        space0,
        alt((hexadecimal, preceded(not(tag("0x")), decimal_u64))),
    )
    .parse(input)
}

/// A number with an optional sign, in the range of an `i32` or a `u32`.
pub fn integer(input: &str) -> Parsed<'_, i64> {
    let signed = map_opt((opt(symbol("-")), unsigned), |(minus, size)| {
        i64::try_from(size)
            .ok()
            .map(|size| if minus.is_some() { -size } else { size })
    });
    verify(signed, |&number| {
        (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&number)
    })
    .parse(input)
}

/// A number that fits `T`.
pub fn number<T: TryFrom<i64>>(input: &str) -> Parsed<'_, T> {
    map_opt(integer, |number| number.try_into().ok()).parse(input)
}

/// `+N`, `+ -N` or `-N`.
pub fn offset(input: &str) -> Parsed<'_, i32> {
    let negative = |input: &'_ str| input.trim_ascii_start().starts_with('-');
    if negative(input) {
        number(input)
    } else {
        preceded(symbol("+"), number).parse(input)
    }
}

/// A number that only a float can be: it has a point or an exponent, or is `inf` or `nan`.
pub fn float(input: &str) -> Parsed<'_, f32> {
    let special = recognize((opt(char('-')), alt((tag("inf"), tag("nan")))));
    let ordinary = verify(recognize_float, |text: &str| text.contains(['.', 'e', 'E']));
    preceded(space0, map_res(alt((special, ordinary)), str::parse)).parse(input)
}

/// `.x` to `.w`.
pub fn component(input: &str) -> Parsed<'_, u8> {
    let [b'.', letter, ..] = *input.as_bytes() else {
        return fail().parse(input);
    };
    let index = COMPONENTS
        .iter()
        .position(|&known| known == char::from(letter))
        .ok_or(nom::Err::Error(()))?;
    Ok((&input[2..], index as u8))
}

/// A register or a const, direct or relative, with or without `h`.
pub fn storage(input: &str) -> Parsed<'_, Operand> {
    let input = input.trim_ascii_start();
    let (input, half) = input
        .strip_prefix('h')
        .map_or((input, false), |rest| (rest, true));
    let (file, input) = match input.as_bytes() {
        [b'r', b't', ..] | [b'u', b'p', ..] => input.split_at(2),
        [b'r' | b'c' | b'a' | b'p', ..] => input.split_at(1),
        _ => return fail().parse(input),
    };
    if let Some(input) = input.strip_prefix('<') {
        let (input, offset) = delimited(symbol("a0.x"), opt(offset), symbol(">")).parse(input)?;
        return match (file, i16::try_from(offset.unwrap_or(0))) {
            ("r", Ok(offset)) => Ok((
                input,
                Operand::new(Kind::RelativeGpr(offset)).with_half(half),
            )),
            ("c", Ok(offset)) => Ok((
                input,
                Operand::new(Kind::RelativeConst(offset)).with_half(half),
            )),
            _ => fail().parse(input),
        };
    }
    let (input, (vector, component)) = (decimal_u16, component).parse(input)?;
    let operand = match (file, vector) {
        ("r", ..64) => Operand::register(vector as u8 * 4 + component),
        ("c", ..2048) => Operand::constant(vector * 4 + u16::from(component)),
        ("rt", ..8) => Operand::new(Kind::RenderTarget(vector as u8 * 4 + component)),
        ("a", 0) => Operand::new(Kind::Address(component)),
        ("a", 1) if component == 0 => Operand::A1,
        ("p", 0) => Operand::predicate(component),
        ("up", 0) => Operand::new(Kind::ScalarPredicate(component)),
        _ => return fail().parse(input),
    };
    Ok((input, operand.with_half(half)))
}

/// Any number of `(neg)`, `(abs)`, `(absneg)`, `(r)`, `(last)` and `!`.
pub fn modifiers(mut input: &str) -> (&str, Modifiers) {
    const NAMES: [(&str, Modifiers); 6] = [
        ("(r)", Modifiers::REPEAT),
        ("(last)", Modifiers::LAST),
        ("(neg)", Modifiers::NEG),
        ("(abs)", Modifiers::ABS),
        ("(absneg)", Modifiers::NEG.union(Modifiers::ABS)),
        ("!", Modifiers::NEG),
    ];
    let mut all = Modifiers::empty();
    while input.trim_ascii_start().starts_with(['(', '!'])
        && let Ok((rest, modifier)) = one_named(&NAMES, input)
    {
        input = rest;
        all |= modifier;
    }
    (input, all)
}

/// What a float in an operand's place means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Floats {
    /// An entry of the float table.
    Table,
    /// Its own bits, as an f16 if the operand is half.
    Bits { half: bool },
}

/// `5`, `(5)`, `h(5)`, `(1.0)` or `h(pi)`.
pub fn immediate(input: &str, floats: Floats) -> Parsed<'_, Operand> {
    let narrow = floats == Floats::Bits { half: true };
    let is_negative_half = |number: i64| narrow && (i16::MIN.into()..0).contains(&number);
    let from_integer = |number: i64| {
        Kind::Immediate(if is_negative_half(number) {
            number as u16 as u32
        } else {
            number as u32
        })
    };
    if let Ok((rest, number)) = integer(input) {
        return Ok((rest, Operand::new(from_integer(number))));
    }
    let (input, half) = delimited(space0, opt(char('h')), char('(')).parse(input)?;
    let in_table = FLOAT_TABLE.iter().zip(0..).find_map(|(constant, index)| {
        Some((
            input.strip_prefix(constant.name)?.strip_prefix(')')?,
            Kind::FloatTable(index),
        ))
    });
    let from_float = |number: f32| {
        Kind::Immediate(if narrow {
            f16::from_f32(number).to_bits().into()
        } else {
            number.to_bits()
        })
    };
    let (rest, kind) = match (floats, in_table) {
        (Floats::Table, Some(found)) => found,
        (Floats::Table, None) => terminated(integer.map(from_integer), symbol(")")).parse(input)?,
        _ => terminated(
            alt((float.map(from_float), integer.map(from_integer))),
            symbol(")"),
        )
        .parse(input)?,
    };
    Ok((rest, Operand::new(kind).with_half(half.is_some())))
}

/// The index register of `ldg.a` and `stg.a` on a6xx, the shift that precedes the offset, and the
/// offset. `scale` is the shift that the type implies.
pub fn scaled_index(input: &str, scale: u8) -> Parsed<'_, (Operand, u8, i32)> {
    /// Mesa 25.0 prints every access as if its type were 32 bits wide.
    const OLD_SCALE: u8 = 2;
    let open = || symbol("(");
    let close = || symbol(")");
    let shift = || preceded(symbol("<<"), number::<u8>);
    let exactly = |expected: u8| verify(shift(), move |&shift| shift == expected);
    let less = |implied: u8| map_opt(shift(), move |shift| shift.checked_sub(implied));
    let offset = || opt(offset).map(Option::unwrap_or_default);
    let inner = alt((
        delimited(open(), (storage, shift()), close()),
        (storage, opt(shift()).map(Option::unwrap_or_default)),
    ));
    alt((
        // (((r0.x<<1)+2)<<2) and ((r0.x+2)<<2)
        delimited(
            (open(), open()),
            (inner, offset()),
            (close(), exactly(scale), close()),
        )
        .map(|((r, s), o)| (r, s, o)),
        // (r0.x<<3)
        delimited(open(), (storage, less(scale)), close()).map(|(index, shift)| (index, shift, 0)),
        // 25.0: (r0.x+2)<<2 and r0.x<<3+2<<2
        delimited(open(), (storage, offset()), (close(), exactly(OLD_SCALE)))
            .map(|(index, offset)| (index, 0, offset)),
        terminated((storage, less(OLD_SCALE), offset()), exactly(OLD_SCALE)),
        // r0.x+2
        (storage, offset()).map(|(index, offset)| (index, 0, offset)),
    ))
    .parse(input)
}
