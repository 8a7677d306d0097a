//! The inputs and outputs that are arrays with an element for each vertex of a primitive or patch.

use glsl_lang::ast;

use super::lower::Lowerer;
use super::optional::input_topology;
use super::qualifier::{Class, Qualifiers};
use super::specifier::within_limits;
use super::types::Ty;
use crate::error::{Error, Result};
use crate::shader_test::Stage;

/// `gl_MaxPatchVertices`
pub(crate) const MAX_PATCH_VERTICES: u32 = 32;

impl Lowerer<'_> {
    /// Reads `layout(...) in;` and `layout(...) out;` ahead of time. They size arrays that may come
    /// before them, or in another shader of the stage. An error is left for the real reading.
    pub fn read_stage_layouts(&mut self) {
        for item in self.units.iter().flat_map(|unit| &unit.tree.0) {
            if let ast::ExternalDeclarationData::Declaration(declaration) = &item.content
                && let ast::DeclarationData::TypeOnly(qualifier) = &declaration.content
                && let Ok(qualifiers) = self.qualifiers(Some(qualifier))
            {
                self.add_stage_layouts(&qualifiers);
            }
        }
    }

    pub fn add_stage_layouts(&mut self, qualifiers: &Qualifiers) {
        match qualifiers.class {
            Class::In => self.stage_layouts.extend(&qualifiers.layouts),
            Class::Out => self.output_layouts.extend(&qualifiers.layouts),
            _ => {}
        }
    }

    /// Whether the outermost subscript of a global chooses a vertex.
    pub fn is_per_vertex(&self, ty: &Ty, qualifiers: &Qualifiers) -> bool {
        let has_vertices = match qualifiers.class {
            Class::In => self.stage.is_optional(),
            Class::Out => self.stage == Stage::Control,
            _ => false,
        };
        has_vertices && !qualifiers.is_patch && matches!(ty, Ty::Array(..))
    }

    /// The type of such a global, with the size that the stage gives it.
    pub fn sized_by_stage(&self, ty: Ty, class: Class) -> Result<Ty> {
        let Ty::Array(element, declared) = ty else {
            return Ok(ty);
        };
        let vertices = match (self.stage, class) {
            (Stage::Geometry, _) => input_topology(&self.stage_layouts)?.vertices(),
            (_, Class::Out) => self
                .output_layouts
                .get("vertices")
                .filter(|&it| it > 0)
                .ok_or_else(|| {
                    Error::invalid("no `layout(vertices = N) out;` gives this array its size")
                })?,
            _ => MAX_PATCH_VERTICES,
        };
        if declared != 0 && declared != vertices {
            return Err(Error::invalid(format!(
                "this array needs an element for each of {vertices} vertices, and has {declared}"
            )));
        }
        within_limits(Ty::Array(element, vertices))
    }
}
