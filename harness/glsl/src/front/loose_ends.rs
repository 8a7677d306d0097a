//! Describes the varyings of a shader that has no other stage, so that one can be written for it.

use std::fmt::Write;
use std::rc::Rc;

use super::global::{Global, Port};
use super::types::Ty;
use crate::ir::{Scalar, Shader, Statement, Storage, VariableId, walk};
use crate::program::{Interpolation, LooseEnd, LooseVector};

/// One entry for each global among these ports, which must be in the order of their globals.
pub(super) fn loose_ends(shader: &Shader, ports: &[&Port]) -> Vec<LooseEnd> {
    let by_global = ports.chunk_by(|a, b| Rc::ptr_eq(&a.global, &b.global));
    by_global
        .map(|ports| loose_end(shader, &ports[0].global, ports))
        .collect()
}

fn loose_end(shader: &Shader, global: &Global, ports: &[&Port]) -> LooseEnd {
    let Global {
        name,
        ty,
        qualifiers,
        is_block,
        ..
    } = global;
    let instance = if *is_block {
        format!("shadersim_{name}")
    } else {
        name.clone()
    };
    let mut structs = Vec::new();
    let mut qualifier = qualifiers
        .layouts
        .get("location")
        .map_or(String::new(), |at| format!("layout(location = {at}) "));
    let declarator = if *is_block {
        let mut members = String::new();
        for field in ty.innermost().fields() {
            let interpolation =
                interpolation(field.interpolation.or(qualifiers.interpolation), &field.ty);
            _ = write!(
                members,
                " {interpolation}{};",
                declarator(&field.ty, &field.name, &mut structs)
            );
        }
        format!("{name} {{{members} }} {instance}{}", subscripts(ty))
    } else {
        qualifier += interpolation(qualifiers.interpolation, ty);
        declarator(ty, name, &mut structs)
    };

    let leaves = ty.leaves();
    let mut vectors = Vec::new();
    for (expression, (leaf, element)) in vector_names(ty, instance)
        .into_iter()
        .zip(ty.vector_places())
    {
        let is_of_leaf =
            |port: &&&Port| shader.variable(port.variable).name[name.len()..] == leaves[leaf].path;
        if let Some(port) = ports.iter().find(is_of_leaf) {
            let lanes = used_lanes(shader, port.variable, element);
            if lanes != 0 {
                vectors.push(LooseVector {
                    expression,
                    ty: port.shape.column,
                    lanes,
                });
            }
        }
    }
    LooseEnd {
        is_built_in: name.starts_with("gl_"),
        is_block: *is_block,
        structs,
        qualifier,
        declarator,
        vectors,
    }
}

fn interpolation(declared: Option<Interpolation>, ty: &Ty) -> &'static str {
    let has_integers = ty.leaves().iter().any(|leaf| {
        leaf.ty
            .shape()
            .is_some_and(|it| it.column.scalar != Scalar::Float)
    });
    match declared {
        Some(Interpolation::NoPerspective) => "noperspective ",
        Some(Interpolation::Flat) => "flat ",
        _ if has_integers => "flat ",
        _ => "",
    }
}

fn subscripts(ty: &Ty) -> String {
    match ty {
        Ty::Array(element, length) => format!("[{}]{}", length.max(&1), subscripts(element)),
        _ => String::new(),
    }
}

/// `vec2 name[3]`. The definitions of the structs that it needs are added to `structs`, innermost
/// first.
fn declarator(ty: &Ty, name: &str, structs: &mut Vec<String>) -> String {
    let base = ty.innermost();
    if let Ty::Struct(definition) = base {
        let members: Vec<_> = definition
            .fields
            .iter()
            .map(|field| declarator(&field.ty, &field.name, structs))
            .collect();
        structs.push(format!("struct {base} {{ {}; }};", members.join("; ")));
    }
    format!("{base} {name}{}", subscripts(ty))
}

/// An expression for each vector of a value, in the order of [`Ty::vector_places`].
fn vector_names(ty: &Ty, name: String) -> Vec<String> {
    match (ty.elements(), ty.fields()) {
        (Some((element, length)), _) => (0..length)
            .flat_map(|at| vector_names(&element, format!("{name}[{at}]")))
            .collect(),
        (None, []) => vec![name],
        (None, fields) => fields
            .iter()
            .flat_map(|field| vector_names(&field.ty, format!("{name}.{}", field.name)))
            .collect(),
    }
}

/// The lanes of one element that an output is given, or that an input may be asked for.
fn used_lanes(shader: &Shader, variable: VariableId, element: u32) -> u8 {
    let declared = shader.variable(variable);
    let mut lanes = 0;
    walk(&shader.body, &mut |statement| {
        let is_it = statement.accessed().is_some_and(|(accessed, index)| {
            accessed == variable && (index.dynamic.is_some() || index.constant == element)
        });
        lanes |= match *statement {
            Statement::Store { mask, .. } if is_it => mask,
            _ if is_it && declared.storage == Storage::Input => 0xf,
            _ => 0,
        };
    });
    lanes & ((1 << declared.ty.lanes) - 1)
}
