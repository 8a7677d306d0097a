//! From text to a program.

use nom::branch::alt;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, digit1, space0};
use nom::combinator::verify;
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::directive;
use super::operand::{self, Parsed};
use crate::InputError;
use crate::labels::Labels;
use crate::pp::*;

/// Reads a whole program.
pub fn parse(text: &str) -> Result<Shader, InputError> {
    let mut shader = Shader::default();
    let mut labels = Labels::default();
    for (line, number) in text.lines().zip(1..) {
        let fail = |message| InputError::at_line(number, message);
        let mut line = strip_comment(line);
        while let Ok((rest, label)) = line_prefix(line) {
            match label {
                Some(label) => labels.define(label, shader.instructions.len()),
                None => Ok(()),
            }
            .map_err(fail)?;
            line = rest.trim_start();
        }
        if let Some(line) = line.strip_prefix('.') {
            directive::parse(line, &mut shader.interface, &mut shader.inputs).map_err(fail)?;
        } else if !line.is_empty() {
            if shader.instructions.len() == Shader::MAX_INSTRUCTIONS {
                return Err(fail(Shader::too_long()));
            }
            let mut parsed = Line::default();
            for item in line.split(',') {
                parsed.add(item).map_err(fail)?;
            }
            if let Some(label) = parsed.label {
                labels.refer(label, shader.instructions.len());
            }
            shader.instructions.push(parsed.instruction);
            shader.source_lines.push(number);
        }
    }
    if shader.instructions.is_empty() {
        return Err(InputError::at_line(
            text.lines().count().max(1),
            "there is no instruction",
        ));
    }
    for (index, place) in labels.resolve(&shader.source_lines)? {
        if let Some(Branch::Jump { target, .. }) = &mut shader.instructions[index].branch {
            *target = Target::Instruction(place);
        }
    }
    encoding::resolve(&mut shader.instructions);
    encoding::validate(&shader.instructions).map_err(|(index, slot)| {
        let message = format!(
            "the {} slot has no encoding for these operands",
            slot.name()
        );
        InputError::at_line(shader.source_lines[index], message)
    })?;
    Ok(shader)
}

fn strip_comment(line: &str) -> &str {
    [";", "#", "//"]
        .into_iter()
        .fold(line, |line, marker| {
            line.split(marker).next().unwrap_or(line)
        })
        .trim()
}

fn label_name(input: &str) -> IResult<&str, &str> {
    let word = take_while1(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    verify(word, |name: &str| {
        !name.starts_with(|letter: char| letter.is_ascii_digit())
    })
    .parse(input)
}

/// A label, or the `@ 12:` with which lima's dumps begin a line.
fn line_prefix(input: &str) -> IResult<&str, Option<&str>> {
    terminated(
        alt((
            label_name.map(Some),
            (char('@'), space0, digit1).map(|_| None),
        )),
        char(':'),
    )
    .parse(input)
}

/// An instruction whose items are being read.
#[derive(Default)]
struct Line<'a> {
    instruction: Instruction,
    /// What its branch names, if not a word offset.
    label: Option<&'a str>,
}

fn fill<T>(place: &mut Option<T>, value: T, mnemonic: &str) -> Parsed<()> {
    match place.replace(value) {
        None => Ok(()),
        Some(_) => Err(format!(
            "`{mnemonic}` needs a slot that this instruction has already filled"
        )),
    }
}

impl<'a> Line<'a> {
    fn add(&mut self, item: &'a str) -> Parsed<()> {
        let words: Vec<&str> = item.split_whitespace().collect();
        // Lima prints an instruction with no slots as ", stop".
        let Some((&mnemonic, operands)) = words.split_first() else {
            return Ok(());
        };
        let parts: Vec<&str> = mnemonic.split('.').collect();
        let Instruction {
            varying,
            sampler,
            load,
            store,
            branch,
            constants,
            overrides,
            ..
        } = &mut self.instruction;
        match (parts.as_slice(), operands) {
            (["nop"], []) => {}
            (["sync"], []) => self.instruction.sync = true,
            (["stop"], []) => self.instruction.stop = true,
            (["load", divisor @ .., "v"], [dest, from]) => {
                fill(varying, parse_varying(divisor, dest, from)?, mnemonic)?;
            }
            (["texld", kind @ ..], [index, lod @ ..]) => {
                fill(sampler, parse_sampler(kind, index, lod)?, mnemonic)?;
            }
            (["load", "u"], [address]) => {
                fill(load, Load::Uniform(operand::address(address)?), mnemonic)?;
            }
            (["load", "t"], [address]) => {
                fill(load, Load::Temporary(operand::address(address)?), mnemonic)?;
            }
            (["store", "t"], [address, from]) => {
                fill(store, parse_store(address, from)?, mnemonic)?;
            }
            (["fb_color"], [dest]) => {
                fill(store, Store::ReadColor(operand::register(dest)?), mnemonic)?;
            }
            (["fb_depth"], [dest]) => {
                fill(store, Store::ReadDepth(operand::register(dest)?), mnemonic)?;
            }
            (["discard"], []) => fill(branch, Branch::Discard, mnemonic)?,
            (["branch", ..], [args @ .., target]) => {
                let word = target.parse::<i32>().ok();
                self.label = word.is_none().then_some(*target);
                fill(
                    branch,
                    parse_jump(mnemonic, args, word.unwrap_or(0))?,
                    mnemonic,
                )?;
            }
            (["const0"], values) => fill(&mut constants[0], parse_constant(values)?, mnemonic)?,
            (["const1"], values) => fill(&mut constants[1], parse_constant(values)?, mnemonic)?,
            (["length"], [words]) => {
                fill(&mut overrides.length, operand::integer(words)?, mnemonic)?;
            }
            (["next_length"], [words]) => fill(
                &mut overrides.next_length,
                operand::integer(words)?,
                mnemonic,
            )?,
            (["target_length"], [words]) => fill(
                &mut overrides.target_length,
                operand::integer(words)?,
                mnemonic,
            )?,
            (["prefetch"], [bit @ ("0" | "1")]) => {
                fill(&mut overrides.prefetch, *bit == "1", mnemonic)?;
            }
            (["bits", name], [bits]) => {
                let mut slots = Slot::OPTIONAL
                    .into_iter()
                    .chain([Slot::Control, Slot::Padding]);
                let slot = slots
                    .find(|slot| slot.name() == *name)
                    .ok_or(format!("there is no slot `{name}`"))?;
                *overrides.bits.entry(slot).or_default() ^= operand::integer::<u128>(bits)?;
            }
            _ => {
                let (unit, op, modifier) = alu_mnemonic(&parts).ok_or(format!(
                    "`{}` is no PP operation, or has the wrong operands",
                    item.trim()
                ))?;
                fill(
                    self.instruction.alu_mut(unit),
                    parse_alu(unit, op, modifier, operands)?,
                    mnemonic,
                )?;
            }
        }
        Ok(())
    }
}

fn parse_varying(divisor: &[&str], dest: &str, from: &str) -> Parsed<Varying> {
    let wrapped = |name: &str| {
        from.strip_prefix(name)?
            .strip_prefix('(')?
            .strip_suffix(')')
    };
    let (projection, from) = match (divisor, wrapped("cube"), wrapped("normalize")) {
        ([], Some(inner), _) => (Projection::Cube, inner),
        ([], _, Some(inner)) => (Projection::Normalize, inner),
        ([], None, None) => (Projection::None, from),
        (["perspective", "z"], ..) => (Projection::DivideByZ, from),
        (["perspective", "w"], ..) => (Projection::DivideByW, from),
        _ => {
            return Err(
                "expected `load.v`, `load.perspective.z.v` or `load.perspective.w.v`".to_owned(),
            );
        }
    };
    let source = match (from, projection) {
        ("gl_FragCoord", Projection::None) => VaryingSource::FragCoord,
        ("gl_PointCoord", Projection::None) => VaryingSource::PointCoord,
        ("gl_FrontFacing", Projection::None) => VaryingSource::FrontFacing,
        _ if from.starts_with(|letter: char| letter.is_ascii_digit()) => {
            VaryingSource::Interpolated(operand::address(from)?, projection)
        }
        _ => VaryingSource::Register(operand::source(from, false)?, projection),
    };
    Ok(Varying {
        dest: operand::dest(dest)?,
        source,
    })
}

fn parse_sampler(kind: &[&str], index: &str, lod: &[&str]) -> Parsed<Sampler> {
    let (kind, cube) = kind
        .strip_suffix(&["cube"])
        .map_or((kind, false), |kind| (kind, true));
    let lod = match (kind, lod) {
        ([], []) => Lod::Implicit,
        (["b"], [bias]) => Lod::Bias(operand::scalar(bias)?),
        (["l"], [level]) => Lod::Explicit(operand::scalar(level)?),
        _ => {
            return Err(
                "expected `texld N`, `texld.b N BIAS` or `texld.l N LEVEL`, with `.cube` last"
                    .to_owned(),
            );
        }
    };
    let (index, offset) = operand::sampler_index(index)?;
    Ok(Sampler {
        index,
        offset,
        cube,
        lod,
    })
}

fn parse_store(address: &str, from: &str) -> Parsed<Store> {
    let address = operand::address(address)?;
    let from = if address.width == Width::One {
        operand::scalar(from)?
    } else {
        operand::register(from)?.lane(0)
    };
    Ok(Store::Temporary(address, from))
}

fn parse_jump(mnemonic: &str, args: &[&str], word: i32) -> Parsed<Branch> {
    let condition = Condition::ALL
        .into_iter()
        .find(|it| mnemonic.strip_prefix("branch") == Some(it.suffix()));
    let condition = condition.ok_or(format!("`{mnemonic}` is no kind of branch"))?;
    let args = match (condition, args) {
        (Condition::Always, []) => Default::default(),
        (Condition::Always, _) => return Err("`branch` takes only a target".to_owned()),
        (_, [a, b]) => [operand::scalar(a)?, operand::scalar(b)?],
        _ => return Err(format!("`{mnemonic}` takes two scalars and a target")),
    };
    Ok(Branch::Jump {
        condition,
        args,
        target: Target::Word(word.into()),
    })
}

fn parse_constant(values: &[&str]) -> Parsed<[u16; 4]> {
    if !(1..=4).contains(&values.len()) {
        return Err("a constant has one to four values".to_owned());
    }
    let mut bits = [0; 4];
    for (lane, value) in bits.iter_mut().zip(values) {
        *lane = operand::half(value)?;
    }
    Ok(bits)
}

fn alu_mnemonic(parts: &[&str]) -> Option<(Slot, Op, Modifier)> {
    let (name, modifier, unit) = match *parts {
        [name, unit] => (name, Modifier::None, unit),
        [name, modifier, unit] => (
            name,
            Modifier::ALL
                .into_iter()
                .find(|it| it.suffix().strip_prefix('.') == Some(modifier))?,
            unit,
        ),
        _ => return None,
    };
    Some((
        Slot::ALUS.into_iter().find(|it| it.suffix() == unit)?,
        Op::from_name(name)?,
        modifier,
    ))
}

fn parse_alu(unit: Slot, op: Op, modifier: Modifier, operands: &[&str]) -> Parsed<Alu> {
    if !op.runs_on(unit) {
        return Err(format!(
            "the .{} unit has no `{}`",
            unit.suffix(),
            op.name()
        ));
    }
    let (dest, args) = match operands {
        [dest, args @ ..] if args.len() == op.arity() => (operand::dest(dest)?, args),
        args if args.len() == op.arity() => (Dest::NONE, args),
        _ => {
            return Err(format!(
                "`{}` takes a destination and {} more operands",
                op.name(),
                op.arity()
            ));
        }
    };
    let mut alu = Alu {
        modifier,
        ..Alu::unary(op, dest, Source::default())
    };
    for (position, &word) in args.iter().enumerate() {
        let word = match word.split_once("<<") {
            Some((word, shift)) if position == 0 => {
                // Lima prints the three bits unsigned: `<<7` halves.
                let shift = shift
                    .parse::<i8>()
                    .ok()
                    .filter(|shift| (-4..8).contains(shift));
                alu.shift = shift.ok_or("a shift lies between -4 and 7")? << 5 >> 5;
                word
            }
            _ => word,
        };
        alu.args[position] = operand::source(word, alu.takes_scalar(unit, position))?;
    }
    Ok(alu)
}
