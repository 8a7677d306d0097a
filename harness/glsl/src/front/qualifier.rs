//! Reads qualifiers and type specifiers.

use std::collections::BTreeMap;
use std::rc::Rc;

use glsl_lang::ast::{self, StorageQualifierData as Keyword, TypeQualifierSpecData as Spec};

use super::lower::{Lowerer, Symbol};
use super::types::{Field, MAX_VECTORS, Struct, Ty};
use crate::error::{Error, Result};
use crate::ir::Precision;
use crate::program::Interpolation;
use crate::shader_test::Stage;

/// The deepest nesting of arrays and structs in a type.
const MAX_TYPE_DEPTH: usize = 12;
/// The largest number in a layout qualifier, which keeps sums of offsets far from overflow.
const MAX_LAYOUT_VALUE: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Class {
    #[default]
    Plain,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
}

/// The contents of `layout(...)`. A name with no value has the value 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Layouts(BTreeMap<String, u32>);

impl Layouts {
    pub fn get(&self, name: &str) -> Option<u32> {
        self.0.get(name).copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn set(&mut self, name: &str, value: u32) {
        let rivals: [&[&str]; 2] = [&["row_major", "column_major"], &["std140", "std430", "packed", "shared"]];
        for rival in rivals.into_iter().filter(|rivals| rivals.contains(&name)).flatten() {
            self.0.remove(*rival);
        }
        self.0.insert(name.to_owned(), value);
    }

    pub fn extend(&mut self, later: &Self) {
        later.0.iter().for_each(|(name, &value)| self.set(name, value));
    }

    /// The name that is an image format, such as `rgba8`.
    pub fn image_format(&self) -> Option<String> {
        self.0.keys().find(|name| name.starts_with('r') && name.contains(|c: char| c.is_ascii_digit())).cloned()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Qualifiers {
    pub class: Class,
    pub is_const: bool,
    pub precision: Option<Precision>,
    pub interpolation: Option<Interpolation>,
    pub layouts: Layouts,
}

pub(super) fn precision(qualifier: &ast::PrecisionQualifier) -> Precision {
    if qualifier.content == ast::PrecisionQualifierData::High { Precision::High } else { Precision::Medium }
}

/// Refuses a type that is too large to spell out.
fn within_limits(ty: Ty) -> Result<Ty> {
    if ty.depth() > MAX_TYPE_DEPTH || ty.vectors() > MAX_VECTORS {
        return Err(Error::unsupported(format!("a type of over {MAX_VECTORS} vectors or {MAX_TYPE_DEPTH} levels")));
    }
    Ok(ty)
}

impl<'a> Lowerer<'a> {
    pub fn qualifiers(&mut self, qualifier: Option<&'a ast::TypeQualifier>) -> Result<Qualifiers> {
        let mut all = Qualifiers::default();
        for spec in qualifier.iter().flat_map(|qualifier| &qualifier.qualifiers) {
            match &spec.content {
                Spec::Storage(keyword) => match keyword.content {
                    Keyword::Const => all.is_const = true,
                    Keyword::Varying if self.stage == Stage::Vertex => all.class = Class::Out,
                    Keyword::In | Keyword::Attribute | Keyword::Varying => all.class = Class::In,
                    Keyword::Out => all.class = Class::Out,
                    Keyword::InOut => all.class = Class::InOut,
                    Keyword::Uniform => all.class = Class::Uniform,
                    Keyword::Buffer => all.class = Class::Buffer,
                    Keyword::Shared => all.class = Class::Shared,
                    Keyword::Subroutine(_) => return Err(Error::unsupported("subroutines")),
                    // With one sample a pixel and no caches, the others change nothing.
                    _ => {}
                },
                Spec::Layout(layout) => {
                    for id in &layout.ids {
                        let ast::LayoutQualifierSpecData::Identifier(name, value) = &id.content else {
                            all.layouts.set("shared", 0);
                            continue;
                        };
                        let value = value.as_ref().map_or(Ok(0), |value| self.constant_integer(value))?;
                        let value = u32::try_from(value).ok().filter(|&value| value <= MAX_LAYOUT_VALUE);
                        let value = value.ok_or_else(|| Error::invalid(format!("`{name}` is out of range")))?;
                        all.layouts.set(&name.as_str().to_lowercase(), value);
                    }
                }
                Spec::Precision(qualifier) => all.precision = Some(precision(qualifier)),
                Spec::Interpolation(interpolation) => {
                    all.interpolation = Some(match interpolation.content {
                        ast::InterpolationQualifierData::Smooth => Interpolation::Smooth,
                        ast::InterpolationQualifierData::Flat => Interpolation::Flat,
                        ast::InterpolationQualifierData::NoPerspective => Interpolation::NoPerspective,
                    });
                }
                Spec::Invariant | Spec::Precise => {}
            }
        }
        Ok(all)
    }

    /// The type that a specifier names. If it defines a struct, that is declared too.
    pub fn specified_type(&mut self, specifier: &'a ast::TypeSpecifier) -> Result<Ty> {
        let ty = match &specifier.ty.content {
            ast::TypeSpecifierNonArrayData::Struct(definition) => {
                let name = definition.name.as_ref().map(|name| name.as_str());
                let ty = self.struct_type(name.unwrap_or("struct"), &definition.fields)?;
                if let Some(name) = name {
                    self.define(name, Symbol::Type(ty.clone()))?;
                }
                ty
            }
            ast::TypeSpecifierNonArrayData::TypeName(name) => match self.look_up(name.as_str()) {
                Some(Symbol::Type(ty)) => ty.clone(),
                _ => return Err(Error::invalid(format!("`{}` is no type here", name.as_str()))),
            },
            keyword => Ty::of_keyword(keyword),
        };
        self.arrayed(ty, specifier.array_specifier.as_ref())
    }

    pub fn arrayed(&mut self, mut ty: Ty, specifier: Option<&'a ast::ArraySpecifier>) -> Result<Ty> {
        for dimension in specifier.iter().flat_map(|specifier| specifier.dimensions.iter().rev()) {
            let length = match &dimension.content {
                ast::ArraySpecifierDimensionData::Unsized => 0,
                ast::ArraySpecifierDimensionData::ExplicitlySized(length) => {
                    let length = u32::try_from(self.constant_integer(length)?).ok().filter(|&length| length > 0);
                    length.ok_or_else(|| Error::invalid("the size of an array must be positive"))?
                }
            };
            ty = within_limits(Ty::Array(Rc::new(ty), length))?;
        }
        Ok(ty)
    }

    pub fn struct_type(&mut self, name: &str, members: &'a [ast::StructFieldSpecifier]) -> Result<Ty> {
        let mut fields: Vec<Field> = Vec::new();
        for member in members {
            let (qualifiers, base) = (self.qualifiers(member.qualifier.as_ref())?, self.specified_type(&member.ty)?);
            let layouts = &qualifiers.layouts;
            if layouts.has("align") {
                return Err(Error::unsupported("`layout(align)`"));
            }
            for declarator in &member.identifiers {
                let name = declarator.ident.as_str().to_owned();
                if fields.iter().any(|field| field.name == name) {
                    return Err(Error::invalid(format!("the member `{name}` is already declared")));
                }
                fields.push(Field {
                    name,
                    ty: self.arrayed(base.clone(), declarator.array_spec.as_ref())?,
                    precision: qualifiers.precision.or(self.defaults.of(&base)),
                    interpolation: qualifiers.interpolation,
                    row_major: (layouts.has("row_major") || layouts.has("column_major"))
                        .then(|| layouts.has("row_major")),
                    offset: layouts.get("offset"),
                });
            }
        }
        if fields.is_empty() {
            return Err(Error::invalid(format!("`{name}` has no members")));
        }
        within_limits(Ty::Struct(Rc::new(Struct { name: name.to_owned(), fields })))
    }
}
