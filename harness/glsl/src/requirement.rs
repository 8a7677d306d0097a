//! The lines of a test's `[require]` section.

use std::fmt;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, space1, u32 as number};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, separated_pair};
use nom::{IResult, Parser};

use crate::shader_test::Version;

/// A comparison operator, as `[require]` lines and probes write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    /// Whether `left` stands in this relation to `right`.
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::LessEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterEqual => left >= right,
        }
    }

    pub(crate) fn parse(input: &str) -> IResult<&str, Self> {
        let operator = alt((
            value(Self::Equal, tag("==")),
            value(Self::NotEqual, tag("!=")),
            value(Self::LessEqual, tag("<=")),
            value(Self::GreaterEqual, tag(">=")),
            value(Self::Less, tag("<")),
            value(Self::Greater, tag(">")),
        ));
        delimited(space0, operator, space0).parse(input)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
        })
    }
}

/// One line of `[require]`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Requirement {
    /// `GLSL >= 1.30`, `GLSL ES >= 3.00`
    Glsl(Version),
    /// `GL >= 3.3` (version 33), `GL ES >= 2.0`. `CORE` and `COMPAT` are accepted and not kept.
    Gl {
        es: bool,
        comparison: Comparison,
        version: u32,
    },
    /// `GL_ARB_name`, or `!GL_ARB_name` for one that must be absent.
    Extension { name: String, present: bool },
    /// `GL_MAX_VARYING_COMPONENTS >= 16`
    Limit {
        name: String,
        comparison: Comparison,
        value: u32,
    },
    /// `SIZE 20 20`: the size of the window.
    Size { width: u32, height: u32 },
    /// `depthbuffer`
    DepthBuffer,
    /// Any other line. `shader_runner` ignores those that it does not know.
    Other(String),
}

pub(crate) fn requirement(line: &str) -> IResult<&str, Requirement> {
    let es = || opt((space1, tag("ES"))).map(|es| es.is_some());
    let dotted = || separated_pair(number, char('.'), number);
    let name = || take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let gl_name = || nom::combinator::recognize((tag("GL_"), name())).map(str::to_owned);
    let join =
        |major: u32, scale: u32, minor: u32| major.saturating_mul(scale).saturating_add(minor);
    let profile = opt((space1, alt((tag("CORE"), tag("COMPAT")))));
    alt((
        (tag("GLSL"), es(), space0, tag(">="), space0, dotted()).map(
            |(_, es, _, _, _, (major, minor))| {
                Requirement::Glsl(Version {
                    number: join(major, 100, minor),
                    es,
                })
            },
        ),
        (tag("GL"), profile, es(), Comparison::parse, dotted()).map(
            |(_, _, es, comparison, (major, minor))| Requirement::Gl {
                es,
                comparison,
                version: join(major, 10, minor),
            },
        ),
        (
            opt((tag("INT"), space1)),
            gl_name(),
            Comparison::parse,
            number,
        )
            .map(|(_, name, comparison, value)| Requirement::Limit {
                name,
                comparison,
                value,
            }),
        (opt(char('!')), gl_name()).map(|(not, name)| Requirement::Extension {
            name,
            present: not.is_none(),
        }),
        (tag("SIZE"), space1, number, space1, number)
            .map(|(_, _, width, _, height)| Requirement::Size { width, height }),
        value(Requirement::DepthBuffer, tag("depthbuffer")),
    ))
    .parse(line)
}
