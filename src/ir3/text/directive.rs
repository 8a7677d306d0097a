//! The `@` lines of computerator and of Mesa's listings, in both directions.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{all_consuming, map_opt, opt, verify};
use nom::multi::separated_list0;
use nom::sequence::{delimited, preceded};

use super::grants;
use super::template::name_in;
use super::token::{self, Parsed, identifier, number, symbol};
use crate::Stage;
use crate::error::excerpt;
use crate::ir3::{Buffer, Constants, Directives, Kind, Operand, Prefetch, Shader, Variable};

/// How each directive is written, for error messages.
const USAGE: [(&str, &str); 16] = [
    ("localsize", " X, Y, Z"),
    (
        "buf",
        " WORDS [(cN.x)] [VALUE, ...], with at most 4194304 words and no more values than words",
    ),
    (
        "ubo",
        " WORDS [(cN.x)] [VALUE, ...], with at most 4194304 words and no more values than words",
    ),
    ("const", "(cN.x) A, B, C, D"),
    ("push", " VALUE, ..."),
    ("invocationid", "(rN.x)"),
    ("wgid", "(r48.x)"),
    ("numwg", "(cN.x)"),
    ("branchstack", " DEPTH"),
    ("pvtmem", " BYTES"),
    ("localmem", " BYTES"),
    ("constlen", " VEC4S"),
    ("earlypreamble", ""),
    ("in", "(rN.x) NAME [(wrmask=0xM)]"),
    ("out", "(rN.x) NAME [(wrmask=0xM)]"),
    (
        "tex",
        "(rN.x) src=N, bindless=N, samp=N, tex=N, wrmask=0xM, opc=sam",
    ),
];

/// Mesa's assembler has no directive for these, so they are comments.
const STAGE: &str = "; stage: ";
const GUESSED_MASKS: &str = "; the masks of @out are guesses";
const UNDEFINED_OUTPUTS: &str = "; an @out may be undefined";
const DEMOTES: &str = "; a kill may be a demote";

const STAGES: [(&str, Stage); 7] = [
    ("vertex", Stage::Vertex),
    ("binning", Stage::Binning),
    ("tess-control", Stage::TessControl),
    ("tess-eval", Stage::TessEval),
    ("geometry", Stage::Geometry),
    ("fragment", Stage::Fragment),
    ("compute", Stage::Compute),
];

/// Applies a line that is all comment, if it is one that [`print`] writes.
pub fn apply_comment(shader: &mut Shader, comment: &str) {
    let stage = comment
        .strip_prefix(STAGE)
        .and_then(|name| STAGES.iter().find(|(known, _)| *known == name));
    shader.stage = stage.map(|&(_, stage)| stage).or(shader.stage);
    shader.directives.output_masks_are_guesses |= comment == GUESSED_MASKS;
    shader.directives.outputs_may_be_undefined |= comment == UNDEFINED_OUTPUTS;
    shader.directives.kill_may_be_demote |= comment == DEMOTES;
    grants::apply(&mut shader.directives.grants, comment);
}

/// Applies the directive `@name arguments`.
pub fn apply(shader: &mut Shader, name: &str, arguments: &str) -> Result<(), String> {
    let Some((_, usage)) = USAGE.iter().find(|(known, _)| *known == name) else {
        return Err(format!("unknown directive `@{}`", excerpt(name)));
    };
    shader.early_preamble |= name == "earlypreamble";
    read(&mut shader.directives, name, arguments.trim())
        .ok_or_else(|| format!("expected @{name}{usage}"))
}

fn read(directives: &mut Directives, name: &str, arguments: &str) -> Option<()> {
    fn all<'a, T>(
        input: &'a str,
        parser: impl Parser<&'a str, Output = T, Error = ()>,
    ) -> Option<T> {
        all_consuming(parser)
            .parse(input)
            .ok()
            .map(|(_, value)| value)
    }
    match name {
        "localsize" => directives.local_size = Some(all(arguments, values)?.try_into().ok()?),
        "buf" => directives.buffers.push(all(arguments, buffer)?),
        "ubo" => directives.ubos.push(all(arguments, buffer)?),
        "const" => {
            let (first, values) = all(arguments, (const_place, values))?;
            directives.constants.push(Constants {
                first,
                values: values.try_into().ok()?,
            });
        }
        "invocationid" => directives.invocation_id = Some(all(arguments, register_place)?),
        "wgid" => directives.workgroup_id = Some(all(arguments, register_place)?),
        "numwg" => {
            directives.workgroup_count = Some(Operand::constant(all(arguments, const_place)?));
        }
        "branchstack" => directives.branch_stack = Some(all(arguments, number)?),
        "pvtmem" => directives.private_memory = Some(all(arguments, number)?),
        "localmem" => directives.local_memory = Some(all(arguments, number)?),
        "push" => directives.push_constants = all(arguments, values)?,
        "constlen" => directives.const_length = Some(all(arguments, number)?),
        "in" => directives.inputs.push(all(arguments, variable)?),
        "out" => directives.outputs.push(all(arguments, variable)?),
        "tex" => directives.prefetches.push(all(arguments, prefetch)?),
        _ => {
            if !arguments.is_empty() {
                return None;
            }
        }
    }
    Some(())
}

/// Floats and integers, as bits.
fn values(input: &str) -> Parsed<'_, Vec<u32>> {
    let value = alt((
        token::float.map(f32::to_bits),
        token::integer.map(|number| number as u32),
    ));
    separated_list0(symbol(","), value).parse(input)
}

fn place(input: &str) -> Parsed<'_, Operand> {
    let is_plain = |operand: &Operand| {
        matches!(
            operand.kind,
            Kind::Gpr(_) | Kind::Shared(_) | Kind::Null(_) | Kind::Const(_)
        )
    };
    delimited(symbol("("), verify(token::storage, is_plain), symbol(")")).parse(input)
}

fn register_place(input: &str) -> Parsed<'_, Operand> {
    verify(place, |operand: &Operand| {
        !matches!(operand.kind, Kind::Const(_))
    })
    .parse(input)
}

fn const_place(input: &str) -> Parsed<'_, u16> {
    map_opt(place, |operand| {
        if let Kind::Const(index) = operand.kind {
            Some(index)
        } else {
            None
        }
    })
    .parse(input)
}

fn buffer(input: &str) -> Parsed<'_, Buffer> {
    let parts = (number, opt(const_place), values);
    let buffer = parts.map(|(words, address_const, initial)| Buffer {
        words,
        address_const,
        initial,
    });
    verify(buffer, |buffer: &Buffer| {
        buffer.words <= Buffer::MAX_WORDS && buffer.initial.len() <= buffer.words as usize
    })
    .parse(input)
}

fn variable(input: &str) -> Parsed<'_, Variable> {
    let mask = delimited(
        (symbol("("), symbol("wrmask"), symbol("=")),
        number,
        symbol(")"),
    );
    let (rest, (register, name, mask)) = (register_place, identifier, opt(mask)).parse(input)?;
    Ok((
        rest,
        Variable {
            name: name.to_owned(),
            register,
            mask: mask.unwrap_or(1),
        },
    ))
}

fn prefetch(input: &str) -> Parsed<'_, Prefetch> {
    fn setting<'a, T: TryFrom<i64>>(
        name: &'static str,
    ) -> impl Parser<&'a str, Output = T, Error = ()> {
        delimited((symbol(name), symbol("=")), number, symbol(","))
    }
    // Mesa 22.3 has no `bindless`, and gives the operation as a number.
    let opcode = preceded(
        (identifier, symbol("=")),
        alt((symbol("sam"), number::<u8>.map(drop))),
    );
    let bindless = opt(setting::<u8>("bindless")).map(Option::unwrap_or_default);
    let mut parts = (
        register_place,
        setting("src"),
        bindless,
        setting("samp"),
        setting("tex"),
        setting("wrmask"),
        opcode,
    );
    let (rest, (register, location, bindless, sampler, texture, mask, ())) = parts.parse(input)?;
    Ok((
        rest,
        Prefetch {
            register,
            mask,
            location,
            bindless: bindless != 0,
            sampler,
            texture,
        },
    ))
}

/// The lines that give these directives back.
pub fn print(shader: &Shader) -> Vec<String> {
    let directives = &shader.directives;
    let list = |values: &[u32]| {
        values
            .iter()
            .map(|value| format!("{value:#010x}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut lines = Vec::from_iter(
        shader
            .stage
            .map(|stage| format!("{STAGE}{}", name_in(&STAGES, stage))),
    );
    if directives.output_masks_are_guesses {
        lines.push(GUESSED_MASKS.to_owned());
    }
    if directives.kill_may_be_demote {
        lines.push(DEMOTES.to_owned());
    }
    if directives.outputs_may_be_undefined {
        lines.push(UNDEFINED_OUTPUTS.to_owned());
    }
    lines.extend(grants::print(&directives.grants));
    lines.extend(
        directives
            .local_size
            .map(|[x, y, z]| format!("@localsize {x}, {y}, {z}")),
    );
    for (name, buffers) in [("buf", &directives.buffers), ("ubo", &directives.ubos)] {
        lines.extend(buffers.iter().map(|buffer| {
            let address = buffer
                .address_const
                .map(|first| format!(" ({})", Operand::constant(first)));
            format!(
                "@{name} {}{} {}",
                buffer.words,
                address.unwrap_or_default(),
                list(&buffer.initial)
            )
            .trim_end()
            .into()
        }));
    }
    let places = [
        ("invocationid", directives.invocation_id),
        ("wgid", directives.workgroup_id),
        ("numwg", directives.workgroup_count),
    ];
    lines.extend(
        places
            .iter()
            .filter_map(|&(name, place)| Some(format!("@{name}({})", place?))),
    );
    let sizes = [
        ("branchstack", directives.branch_stack),
        ("pvtmem", directives.private_memory),
        ("localmem", directives.local_memory),
        ("constlen", directives.const_length),
    ];
    lines.extend(
        sizes
            .iter()
            .filter_map(|&(name, size)| Some(format!("@{name} {}", size?))),
    );
    if shader.early_preamble {
        lines.push("@earlypreamble".to_owned());
    }
    for (kind, variables) in [("in", &directives.inputs), ("out", &directives.outputs)] {
        let line =
            |Variable {
                 name,
                 register,
                 mask,
             }: &Variable| format!("@{kind}({register})\t{name} (wrmask={mask:#x})");
        lines.extend(variables.iter().map(line));
    }
    for prefetch in &directives.prefetches {
        let Prefetch {
            register,
            mask,
            location,
            bindless,
            sampler,
            texture,
        } = *prefetch;
        let bindless = u8::from(bindless);
        lines.push(format!(
            "@tex({register})\tsrc={location}, bindless={bindless}, samp={sampler}, \
             tex={texture}, wrmask={mask:#x}, opc=sam"
        ));
    }
    if !directives.push_constants.is_empty() {
        lines.push(format!("@push {}", list(&directives.push_constants)));
    }
    let constants = directives.constants.iter();
    lines.extend(constants.map(|consts| {
        format!(
            "@const({})\t{}",
            Operand::constant(consts.first),
            list(&consts.values)
        )
    }));
    lines
}
