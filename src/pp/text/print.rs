//! From a program to text.

use std::collections::BTreeSet;

use half::f16;

use super::directive;
use crate::Listing;
use crate::pp::encoding::Placement;
use crate::pp::operand::LANE_NAMES;
use crate::pp::*;

/// The directives, then one line for each instruction. A branch's target shows its word offset.
pub fn listing(shader: &Shader) -> Listing {
    let mut listing = Listing::default();
    for line in directive::print(&shader.interface, &shader.inputs) {
        listing.push_line(line);
    }
    let placement = Placement::of(&shader.instructions);
    let targets = shader
        .instructions
        .iter()
        .filter_map(Instruction::jump_target);
    let targets: BTreeSet<i64> = targets.map(|target| placement.word(target)).collect();
    for (index, instruction) in shader.instructions.iter().enumerate() {
        let text = items(instruction, &placement).join(", ");
        let word = placement.word(Target::Instruction(index));
        listing.push_instruction(if targets.contains(&word) {
            format!("{text} ; @{word}")
        } else {
            text
        });
    }
    listing
}

fn items(instruction: &Instruction, placement: &Placement) -> Vec<String> {
    let mut items = Vec::new();
    items.extend(instruction.varying.map(varying));
    items.extend(instruction.sampler.map(sampler));
    items.extend(instruction.load.map(|load| match load {
        Load::Uniform(place) => format!("load.u {}", address(place)),
        Load::Temporary(place) => format!("load.t {}", address(place)),
    }));
    items.extend(instruction.alus().map(|(unit, work)| alu(unit, work)));
    items.extend(instruction.store.map(store));
    items.extend(instruction.branch.map(|work| branch(work, placement)));
    for (number, values) in instruction.constants.iter().enumerate() {
        items.extend(values.map(|values| format!("const{number} {}", values.map(half).join(" "))));
    }
    if items.is_empty() {
        items.push("nop".to_owned());
    }
    if instruction.sync {
        items.push("sync".to_owned());
    }
    if instruction.stop {
        items.push("stop".to_owned());
    }

    let overrides = &instruction.overrides;
    let stated = [
        ("length", overrides.length),
        ("next_length", overrides.next_length),
        ("prefetch", overrides.prefetch.map(u8::from)),
        ("target_length", overrides.target_length),
    ];
    items.extend(
        stated
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name} {}", value?))),
    );
    items.extend(
        overrides
            .bits
            .iter()
            .map(|(slot, bits)| format!("bits.{} {bits:#x}", slot.name())),
    );
    items
}

/// Six decimals, as lima prints, where they give back the same bits.
fn half(bits: u16) -> String {
    let value = f16::from_bits(bits).to_f32();
    let short = format!("{value:.6}");
    match short.parse() {
        _ if value.is_nan() => format!("{bits:#06x}"),
        Ok(parsed) if f16::from_f64(parsed).to_bits() == bits => short,
        _ => format!("{value:e}"),
    }
}

fn source(source: Source, is_scalar: bool) -> String {
    let mut text = match source.swizzle {
        _ if is_scalar => source.scalar(0).to_string(),
        Swizzle::IDENTITY => source.register.to_string(),
        swizzle => {
            let letters: String = (0..4)
                .map(|lane| LANE_NAMES[usize::from(swizzle.get(lane))])
                .collect();
            format!("{}.{letters}", source.register)
        }
    };
    if source.abs {
        text = format!("abs({text})");
    }
    if source.neg { format!("-{text}") } else { text }
}

/// Lima spells a destination by its number, even where a source of that number has a name.
fn dest(dest: Dest) -> String {
    format!("${}{}", dest.register.0, dest.mask)
}

fn offset(offset: Option<Scalar>) -> String {
    offset.map_or_else(String::new, |scalar| format!("+{scalar}"))
}

fn address(address: Address) -> String {
    let lanes: Mask = (0..4)
        .map(|lane| address.component(lane).rem_euclid(4) as u8)
        .collect();
    format!("{}{lanes}{}", address.row(), offset(address.offset))
}

fn varying(varying: Varying) -> String {
    let (operand, projection) = match varying.source {
        VaryingSource::Interpolated(place, projection) => (address(place), projection),
        VaryingSource::Register(register, projection) => (source(register, false), projection),
        VaryingSource::FragCoord => ("gl_FragCoord".to_owned(), Projection::None),
        VaryingSource::PointCoord => ("gl_PointCoord".to_owned(), Projection::None),
        VaryingSource::FrontFacing => ("gl_FrontFacing".to_owned(), Projection::None),
    };
    let dest = match varying.dest.register {
        Register::DISCARD => format!("^discard{}", varying.dest.mask),
        _ => dest(varying.dest),
    };
    match projection {
        Projection::None => format!("load.v {dest} {operand}"),
        Projection::DivideByZ => format!("load.perspective.z.v {dest} {operand}"),
        Projection::DivideByW => format!("load.perspective.w.v {dest} {operand}"),
        Projection::Cube => format!("load.v {dest} cube({operand})"),
        Projection::Normalize => format!("load.v {dest} normalize({operand})"),
    }
}

fn sampler(sampler: Sampler) -> String {
    let (kind, lod) = match sampler.lod {
        Lod::Implicit => ("", String::new()),
        Lod::Bias(scalar) => (".b", format!(" {scalar}")),
        Lod::Explicit(scalar) => (".l", format!(" {scalar}")),
    };
    let cube = if sampler.cube { ".cube" } else { "" };
    format!(
        "texld{kind}{cube} {}{}{lod}",
        sampler.index,
        offset(sampler.offset)
    )
}

fn alu(unit: Slot, alu: &Alu) -> String {
    let mut words = vec![format!(
        "{}{}.{}",
        alu.op.name(),
        alu.modifier.suffix(),
        unit.suffix()
    )];
    if alu.dest.mask != Mask::NONE {
        words.push(dest(alu.dest));
    }
    for (position, &argument) in alu.sources().iter().enumerate() {
        let shift = if position == 0 && alu.shift != 0 {
            format!("<<{}", alu.shift & 7)
        } else {
            String::new()
        };
        words.push(source(argument, alu.takes_scalar(unit, position)) + &shift);
    }
    words.join(" ")
}

fn store(store: Store) -> String {
    match store {
        Store::Temporary(place, from) if place.width == Width::One => {
            format!("store.t {} {from}", address(place))
        }
        Store::Temporary(place, from) => format!("store.t {} {}", address(place), from.register),
        Store::ReadColor(register) => format!("fb_color {}", dest(register.into())),
        Store::ReadDepth(register) => format!("fb_depth {}", dest(register.into())),
    }
}

fn branch(branch: Branch, placement: &Placement) -> String {
    match branch {
        Branch::Discard => "discard".to_owned(),
        Branch::Jump {
            condition: Condition::Always,
            target,
            ..
        } => format!("branch {}", placement.word(target)),
        Branch::Jump {
            condition,
            args: [a, b],
            target,
        } => {
            format!(
                "branch{} {a} {b} {}",
                condition.suffix(),
                placement.word(target)
            )
        }
    }
}
