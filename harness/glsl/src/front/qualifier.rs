//! Reads qualifiers.

use std::collections::BTreeMap;

use glsl_lang::ast::{self, StorageQualifierData as Keyword, TypeQualifierSpecData as Spec};

use super::lower::Lowerer;
use crate::error::{Error, Result};
use crate::ir::Precision;
use crate::program::Interpolation;
use crate::shader_test::Stage;

/// The layout qualifiers that would change where a value lies, and that the front end does not
/// follow.
const LACKING_LAYOUTS: [&str; 2] = ["align", "component"];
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

    pub fn has_any_starting(&self, prefix: &str) -> bool {
        self.0.keys().any(|name| name.starts_with(prefix))
    }

    fn set(&mut self, name: &str, value: u32) {
        let rivals: [&[&str]; 2] = [
            &["row_major", "column_major"],
            &["std140", "std430", "packed", "shared"],
        ];
        for rival in rivals
            .into_iter()
            .filter(|rivals| rivals.contains(&name))
            .flatten()
        {
            self.0.remove(*rival);
        }
        self.0.insert(name.to_owned(), value);
    }

    pub fn extend(&mut self, later: &Self) {
        for (name, &value) in &later.0 {
            self.set(name, value);
        }
    }

    /// The name that is an image format, such as `rgba8`.
    pub fn image_format(&self) -> Option<String> {
        self.0
            .keys()
            .find(|name| name.starts_with('r') && name.contains(|c: char| c.is_ascii_digit()))
            .cloned()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Qualifiers {
    pub class: Class,
    pub is_const: bool,
    pub is_patch: bool,
    pub precision: Option<Precision>,
    pub interpolation: Option<Interpolation>,
    pub layouts: Layouts,
}

pub(super) fn precision(qualifier: &ast::PrecisionQualifier) -> Precision {
    if qualifier.content == ast::PrecisionQualifierData::High {
        Precision::High
    } else {
        Precision::Medium
    }
}

impl<'a> Lowerer<'a> {
    pub fn qualifiers(&mut self, qualifier: Option<&'a ast::TypeQualifier>) -> Result<Qualifiers> {
        let mut all = Qualifiers::default();
        for spec in qualifier.iter().flat_map(|qualifier| &qualifier.qualifiers) {
            match &spec.content {
                Spec::Storage(keyword) => match keyword.content {
                    Keyword::Const => all.is_const = true,
                    Keyword::Patch => all.is_patch = true,
                    Keyword::Varying if self.stage == Stage::Vertex => all.class = Class::Out,
                    // GLSL does not allow it there, and Mesa makes a plain global of it.
                    Keyword::Varying if self.stage.is_optional() => {}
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
                        let ast::LayoutQualifierSpecData::Identifier(name, value) = &id.content
                        else {
                            all.layouts.set("shared", 0);
                            continue;
                        };
                        let value = match value.as_ref() {
                            Some(value) => self.constant_integer(value),
                            None => Ok(0),
                        }?;
                        let value = u32::try_from(value)
                            .ok()
                            .filter(|&value| value <= MAX_LAYOUT_VALUE);
                        let value = value
                            .ok_or_else(|| Error::invalid(format!("`{name}` is out of range")))?;
                        let name = name.as_str().to_lowercase();
                        if LACKING_LAYOUTS.contains(&name.as_str()) {
                            return Err(Error::unsupported(format!("`layout({name})`")));
                        }
                        all.layouts.set(&name, value);
                    }
                }
                Spec::Precision(qualifier) => all.precision = Some(precision(qualifier)),
                Spec::Interpolation(interpolation) => {
                    all.interpolation = Some(match interpolation.content {
                        ast::InterpolationQualifierData::Smooth => Interpolation::Smooth,
                        ast::InterpolationQualifierData::Flat => Interpolation::Flat,
                        ast::InterpolationQualifierData::NoPerspective => {
                            Interpolation::NoPerspective
                        }
                    });
                }
                Spec::Invariant | Spec::Precise => {}
            }
        }
        Ok(all)
    }
}
