//! The grammar of single operands. Each is one word: it holds no space or comma.

use half::f16;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete as character;
use nom::character::complete::{char, one_of};
use nom::combinator::{all_consuming, map_opt, opt, value, verify};
use nom::multi::many_m_n;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::pp::operand::LANE_NAMES;
use crate::pp::*;

/// The value, or a sentence that says what was expected.
pub type Parsed<T> = Result<T, String>;

type Error<'a> = nom::error::Error<&'a str>;

fn whole<'a, T>(
    word: &'a str,
    what: &str,
    parser: impl Parser<&'a str, Output = T, Error = Error<'a>>,
) -> Parsed<T> {
    all_consuming(parser)
        .parse(word)
        .map(|(_, value)| value)
        .map_err(|_| format!("expected {what}, found `{word}`"))
}

fn register_name(input: &str) -> IResult<&str, Register> {
    alt((
        preceded(char('$'), verify(character::u8, |&number| number < 16)).map(Register),
        value(Register::CONST0, tag("^const0")),
        value(Register::CONST1, tag("^const1")),
        value(Register::TEXTURE, tag("^texture")),
        value(Register::UNIFORM, tag("^uniform")),
        value(Register::VMUL, alt((tag("^v0"), tag("^vmul")))),
        value(Register::SMUL, alt((tag("^s0"), tag("^fmul")))),
    ))
    .parse(input)
}

/// The letters after a dot, if there is a dot.
fn letters(input: &str) -> IResult<&str, Option<Vec<u8>>> {
    let lane = map_opt(one_of("xyzw"), |letter| {
        LANE_NAMES
            .iter()
            .position(|&name| name == letter)
            .map(|at| at as u8)
    });
    opt(preceded(char('.'), many_m_n(0, 4, lane))).parse(input)
}

fn scalar_name(input: &str) -> IResult<&str, Scalar> {
    map_opt((register_name, letters), |(register, lanes)| {
        match (register, lanes.as_deref()) {
            (Register::SMUL, None) => Some(register.lane(0)),
            (_, Some(&[lane])) => Some(register.lane(lane)),
            _ => None,
        }
    })
    .parse(input)
}

/// A swizzle of fewer than four letters repeats its last.
fn swizzled(input: &str) -> IResult<&str, Source> {
    map_opt((register_name, letters), |(register, lanes)| {
        let Some(lanes) = lanes else {
            return Some(register.into());
        };
        let last = *lanes.last()?;
        let swizzle = Swizzle::new(std::array::from_fn(|at| {
            lanes.get(at).copied().unwrap_or(last)
        }));
        Some(Source {
            swizzle,
            ..register.into()
        })
    })
    .parse(input)
}

fn offset(input: &str) -> IResult<&str, Option<Scalar>> {
    opt(preceded(char('+'), scalar_name)).parse(input)
}

pub fn register(word: &str) -> Parsed<Register> {
    whole(word, "a register such as `$0`", register_name)
}

pub fn scalar(word: &str) -> Parsed<Scalar> {
    whole(word, "one lane of a register, such as `$0.x`", scalar_name)
}

pub fn source(word: &str, is_scalar: bool) -> Parsed<Source> {
    let plain = |input| {
        if is_scalar {
            scalar_name.map(Source::from).parse(input)
        } else {
            swizzled(input)
        }
    };
    let absolute = delimited(tag("abs("), plain, char(')')).map(|source| Source {
        abs: true,
        ..source
    });
    let signed = (opt(char('-')), alt((absolute, plain))).map(|(sign, source)| Source {
        neg: sign.is_some(),
        ..source
    });
    let what = if is_scalar {
        "a scalar argument such as `-$0.x`"
    } else {
        "a vector argument such as `-$0.xxyy`"
    };
    whole(word, what, signed)
}

pub fn dest(word: &str) -> Parsed<Dest> {
    let name = alt((value(Register::DISCARD, tag("^discard")), register_name));
    let masked = map_opt((name, letters), |(register, lanes)| match lanes {
        None => Some(register.into()),
        Some(lanes) => lanes.is_sorted_by(|a, b| a < b).then(|| Dest {
            register,
            mask: lanes.into_iter().collect(),
        }),
    });
    whole(word, "a destination such as `$0.xy`", masked)
}

pub fn address(word: &str) -> Parsed<Address> {
    let address = map_opt((character::i16, letters, offset), |(row, lanes, offset)| {
        let (width, first) = match lanes.as_deref() {
            None => (Width::Four, 0),
            Some(&[lane]) => (Width::One, lane),
            Some(&[first @ (0 | 2), second]) if second == first + 1 => (Width::Two, first),
            _ => return None,
        };
        let index = (i32::from(row) * 4 + i32::from(first)) / width as i32;
        Some(Address {
            index: index.try_into().ok()?,
            width,
            offset,
        })
    });
    whole(
        word,
        "an address such as `3`, `3.zw` or `3.x+$0.x`",
        address,
    )
}

pub fn sampler_index(word: &str) -> Parsed<(u16, Option<Scalar>)> {
    whole(
        word,
        "a sampler such as `0` or `0+$1.x`",
        (character::u16, offset),
    )
}

/// A decimal or `0x` integer that fits `T`.
pub fn integer<T: TryFrom<u128>>(word: &str) -> Parsed<T> {
    let number = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |hex| u128::from_str_radix(hex, 16));
    let number = number.map_err(|_| format!("expected a whole number, found `{word}`"))?;
    T::try_from(number).map_err(|_| format!("{word} is too large here"))
}

pub fn float(word: &str) -> Parsed<f32> {
    word.parse()
        .map_err(|_| format!("expected a number, found `{word}`"))
}

/// The bits of an fp16 value, given as a number or as `0x` and the bits themselves.
pub fn half(word: &str) -> Parsed<u16> {
    if word.starts_with("0x") {
        integer(word)
    } else {
        float(word).map(|value| f16::from_f32(value).to_bits())
    }
}
