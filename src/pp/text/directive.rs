//! The lines that begin with a dot: a program's interface and its inputs.

use super::operand::{self, Parsed};
use crate::pp::{Inputs, Interface, QuadValues, TextureData};

const CUBE_FACES: usize = 6;

/// Applies one directive, given without its dot.
pub fn parse(line: &str, interface: &mut Interface, inputs: &mut Inputs) -> Parsed<()> {
    let words: Vec<&str> = line
        .split([' ', '\t', ','])
        .filter(|word| !word.is_empty())
        .collect();
    let output = |word| match operand::register(word)? {
        register if register.0 < 16 => Ok(Some(register)),
        register => Err(format!("{register} cannot be an output")),
    };
    match words.as_slice() {
        ["color", register] => interface.color = output(register)?,
        ["color1", register] => interface.color1 = output(register)?,
        ["depth", register] => interface.depth = output(register)?,
        ["stack", count] => interface.stack = Some(operand::integer(count)?),
        ["uniforms", count] => interface.uniforms = Some(operand::integer(count)?),
        ["varyings", count] => interface.varyings = Some(operand::integer(count)?),
        ["samplers", count] => interface.samplers = Some(operand::integer(count)?),
        ["first_length", count] => interface.first_length = Some(operand::integer(count)?),
        ["early_z"] => interface.early_z = true,
        ["pixel_kill"] => interface.pixel_kill = true,
        ["varying", index, values @ ..] => drop(
            inputs
                .varyings
                .insert(operand::integer(index)?, quad(values)?),
        ),
        ["uniform", index, values @ ..] => match vectors(values)?[..] {
            [value] => drop(inputs.uniforms.insert(operand::integer(index)?, value)),
            _ => return Err("a uniform has four values".to_owned()),
        },
        ["texture", index, width, height, texels @ ..] => {
            inputs
                .textures
                .insert(operand::integer(index)?, texture(width, height, texels)?);
        }
        ["frag_coord", values @ ..] => inputs.frag_coord = Some(quad(values)?),
        ["point_coord", values @ ..] => inputs.point_coord = Some(quad(values)?),
        ["back_facing"] => inputs.back_facing = true,
        _ => {
            return Err(format!(
                "`.{line}` is no PP directive, or has the wrong operands"
            ));
        }
    }
    Ok(())
}

fn vectors(words: &[&str]) -> Parsed<Vec<[f32; 4]>> {
    let values = words
        .iter()
        .map(|word| operand::float(word))
        .collect::<Parsed<Vec<f32>>>()?;
    match values.as_chunks() {
        (vectors, []) => Ok(vectors.to_vec()),
        _ => Err(format!(
            "values come in fours, but there are {}",
            values.len()
        )),
    }
}

fn quad(words: &[&str]) -> Parsed<QuadValues> {
    match vectors(words)?[..] {
        [shared] => Ok([shared; 4]),
        [a, b, c, d] => Ok([a, b, c, d]),
        _ => Err(
            "expected 4 values for the whole quad, or 4 for each of its four fragments".to_owned(),
        ),
    }
}

fn texture(width: &str, height: &str, texels: &[&str]) -> Parsed<TextureData> {
    let width: u16 = operand::integer(width)?;
    let height: u16 = operand::integer(height)?;
    let texels = vectors(texels)?;
    let face = usize::from(width) * usize::from(height);
    let is_cube = width == height && texels.len() == face * CUBE_FACES;
    if face == 0 || (texels.len() != face && !is_cube) {
        return Err(format!(
            "{} texels fill neither a {width}x{height} texture nor a cube map",
            texels.len()
        ));
    }
    Ok(TextureData {
        width: width.into(),
        height: height.into(),
        texels,
    })
}

/// The directives that [`parse`] turns back into these values.
pub fn print(interface: &Interface, inputs: &Inputs) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, register) in [
        ("color", interface.color),
        ("color1", interface.color1),
        ("depth", interface.depth),
    ] {
        lines.extend(register.map(|register| format!(".{name} {register}")));
    }
    let counts = [
        ("stack", interface.stack),
        ("uniforms", interface.uniforms),
        ("varyings", interface.varyings),
        ("samplers", interface.samplers),
        ("first_length", interface.first_length),
    ];
    lines.extend(
        counts
            .into_iter()
            .filter_map(|(name, count)| Some(format!(".{name} {}", count?))),
    );
    let flags = [
        ("early_z", interface.early_z),
        ("pixel_kill", interface.pixel_kill),
        ("back_facing", inputs.back_facing),
    ];
    lines.extend(
        flags
            .into_iter()
            .filter(|&(_, set)| set)
            .map(|(name, _)| format!(".{name}")),
    );

    let print_quad = |quad: &QuadValues| {
        print_vectors(if *quad == [quad[0]; 4] {
            &quad[..1]
        } else {
            quad
        })
    };
    lines.extend(
        inputs
            .varyings
            .iter()
            .map(|(index, quad)| format!(".varying {index} {}", print_quad(quad))),
    );
    lines.extend(
        inputs
            .uniforms
            .iter()
            .map(|(index, &value)| format!(".uniform {index} {}", print_vectors(&[value]))),
    );
    for (
        index,
        TextureData {
            width,
            height,
            texels,
        },
    ) in &inputs.textures
    {
        lines.push(format!(
            ".texture {index} {width} {height} {}",
            print_vectors(texels)
        ));
    }
    for (name, quad) in [
        ("frag_coord", &inputs.frag_coord),
        ("point_coord", &inputs.point_coord),
    ] {
        lines.extend(
            quad.as_ref()
                .map(|quad| format!(".{name} {}", print_quad(quad))),
        );
    }
    lines
}

fn print_vectors(vectors: &[[f32; 4]]) -> String {
    vectors
        .iter()
        .map(|[x, y, z, w]| format!("{x} {y} {z} {w}"))
        .collect::<Vec<_>>()
        .join(", ")
}
