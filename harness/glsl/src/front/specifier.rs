//! Builds the types that specifiers name.

use std::rc::Rc;

use glsl_lang::ast;

use super::lower::{Lowerer, Symbol};
use super::types::{Field, MAX_VECTORS, Struct, Ty};
use crate::error::{Error, Result};

/// The deepest nesting of arrays and structs in a type.
const MAX_TYPE_DEPTH: usize = 12;

/// Refuses a type that is too large to spell out.
pub(super) fn within_limits(ty: Ty) -> Result<Ty> {
    if ty.depth() > MAX_TYPE_DEPTH || ty.vectors() > MAX_VECTORS {
        return Err(Error::unsupported(format!(
            "a type of over {MAX_VECTORS} vectors or {MAX_TYPE_DEPTH} levels"
        )));
    }
    Ok(ty)
}

impl<'a> Lowerer<'a> {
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
                _ => {
                    return Err(Error::invalid(format!(
                        "`{}` is no type here",
                        name.as_str()
                    )));
                }
            },
            keyword => Ty::of_keyword(keyword),
        };
        self.arrayed(ty, specifier.array_specifier.as_ref())
    }

    pub fn arrayed(
        &mut self,
        mut ty: Ty,
        specifier: Option<&'a ast::ArraySpecifier>,
    ) -> Result<Ty> {
        for dimension in specifier
            .iter()
            .flat_map(|specifier| specifier.dimensions.iter().rev())
        {
            let length = match &dimension.content {
                ast::ArraySpecifierDimensionData::Unsized => 0,
                ast::ArraySpecifierDimensionData::ExplicitlySized(length) => {
                    let length = u32::try_from(self.constant_integer(length)?)
                        .ok()
                        .filter(|&length| length > 0);
                    length.ok_or_else(|| Error::invalid("the size of an array must be positive"))?
                }
            };
            ty = within_limits(Ty::Array(Rc::new(ty), length))?;
        }
        Ok(ty)
    }

    pub fn struct_type(
        &mut self,
        name: &str,
        members: &'a [ast::StructFieldSpecifier],
    ) -> Result<Ty> {
        let mut fields: Vec<Field> = Vec::new();
        for member in members {
            let qualifiers = self.qualifiers(member.qualifier.as_ref())?;
            let base = self.specified_type(&member.ty)?;
            let layouts = &qualifiers.layouts;
            for declarator in &member.identifiers {
                let name = declarator.ident.as_str().to_owned();
                if fields.iter().any(|field| field.name == name) {
                    return Err(Error::invalid(format!(
                        "the member `{name}` is already declared"
                    )));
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
        within_limits(Ty::Struct(Rc::new(Struct {
            name: name.to_owned(),
            fields,
        })))
    }
}
