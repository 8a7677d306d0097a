//! The state of the walk that lowers one stage: scopes, limits and places for errors.

use std::collections::HashMap;
use std::rc::Rc;

use glsl_lang::ast;
use lang_util::SmolStr;
use lang_util::node::{Node, NodeContent};

use super::builder::Builder;
use super::call::{Frame, Function};
use super::control::Enclosing;
use super::declaration::Postponed;
use super::global::{Global, Port};
use super::interface::Interface;
use super::place::Place;
use super::qualifier::Layouts;
use super::syntax::Unit;
use super::types::Ty;
use crate::error::{Error, Result};
use crate::ir::{Precision, Scalar};
use crate::shader_test::Stage;

/// The deepest nesting of expressions, statements and calls together.
const MAX_RECURSION: usize = 2000;
/// The deepest nesting of the IR's blocks, so that those who walk it need no large stack.
pub(super) const MAX_BLOCK_DEPTH: usize = 128;
/// The most statements and elements of variables, after inlining.
const MAX_SIZE: usize = 1 << 21;

#[derive(Clone)]
pub(super) enum Symbol<'a> {
    Place(Place<'a>),
    /// A global, or one field of a block with no instance name. It gets its place when first used.
    Global(Rc<Global>, Option<usize>),
    Type(Ty),
}

/// The default precisions.
#[derive(Clone, Copy)]
pub(super) struct Defaults {
    pub float: Precision,
    pub int: Precision,
    /// One bit for each sampler and image type whose default is `highp`.
    high_opaque_types: u128,
}

/// Where a node starts in its source.
pub(super) fn offset_of<N: NodeContent>(node: &Node<N>) -> u32 {
    node.span.map_or(0, |span| span.range().start().into())
}

/// The bit of a sampler or image type in [`Defaults`].
fn opaque_bit(ty: &Ty) -> Option<u128> {
    let (Ty::Sampler(texture) | Ty::Image(texture)) = ty else {
        return None;
    };
    let kind = if matches!(ty, Ty::Image(_)) {
        2
    } else {
        u32::from(texture.shadow)
    };
    Some(1 << ((texture.target as u32 * 4 + texture.scalar as u32) * 3 + kind))
}

impl Defaults {
    fn of_stage(stage: Stage) -> Self {
        // A fragment shader has no default for floats, and must give one before it needs it.
        let numbers = if stage == Stage::Fragment {
            Precision::Medium
        } else {
            Precision::High
        };
        Self {
            float: numbers,
            int: numbers,
            high_opaque_types: 0,
        }
    }

    pub fn set_opaque(&mut self, ty: &Ty, precision: Precision) {
        let bit = opaque_bit(ty).unwrap_or(0);
        self.high_opaque_types =
            self.high_opaque_types & !bit | if precision == Precision::High { bit } else { 0 };
    }

    pub fn of(self, ty: &Ty) -> Option<Precision> {
        match ty.innermost() {
            Ty::Basic(shape) if shape.column.scalar == Scalar::Float => Some(self.float),
            Ty::Basic(shape) if shape.column.scalar != Scalar::Bool => Some(self.int),
            other => opaque_bit(other).map(|bit| {
                if self.high_opaque_types & bit != 0 {
                    Precision::High
                } else {
                    Precision::Medium
                }
            }),
        }
    }
}

pub(super) type Scope<'a> = HashMap<SmolStr, Symbol<'a>>;

/// What one shader declares at its top level.
#[derive(Default)]
pub(super) struct TopLevel<'a> {
    pub symbols: Scope<'a>,
    pub functions: HashMap<SmolStr, Vec<Rc<Function<'a>>>>,
    /// From `layout(...) uniform;` and `layout(...) buffer;`.
    pub block_defaults: [Layouts; 2],
}

pub(super) struct Lowerer<'a> {
    pub stage: Stage,
    pub builder: &'a Builder,
    pub interface: &'a mut Interface,
    pub units: &'a [Unit],
    /// The shader whose text is being read.
    pub unit: usize,
    pub top_levels: Vec<TopLevel<'a>>,
    /// The scopes of the function being inlined, outermost first.
    pub scopes: Vec<Scope<'a>>,
    pub defaults: Defaults,
    pub frames: Vec<Frame<'a>>,
    pub enclosing: Vec<Enclosing>,
    /// The globals that have a place, since the shaders of a stage share them. They go by their
    /// name and by whether they are input blocks, which may be named as output blocks are.
    pub placed: HashMap<(String, bool), Place<'a>>,
    pub ports: Vec<Port>,
    pub postponed: Vec<Postponed<'a>>,
    /// From `layout(...) in;` and from the declaration of `gl_FragCoord`.
    pub stage_layouts: Layouts,
    /// From `layout(...) out;`.
    pub output_layouts: Layouts,
    recursion: usize,
}

impl<'a> Lowerer<'a> {
    pub fn new(
        stage: Stage,
        units: &'a [Unit],
        builder: &'a Builder,
        interface: &'a mut Interface,
    ) -> Self {
        Self {
            stage,
            builder,
            interface,
            units,
            unit: 0,
            top_levels: units.iter().map(|_| TopLevel::default()).collect(),
            scopes: Vec::new(),
            defaults: Defaults::of_stage(stage),
            frames: Vec::new(),
            enclosing: Vec::new(),
            placed: HashMap::new(),
            ports: Vec::new(),
            postponed: Vec::new(),
            stage_layouts: Layouts::default(),
            output_layouts: Layouts::default(),
            recursion: 0,
        }
    }

    /// Emits the initialisers of the globals, then `main`.
    pub fn lower_stage(&mut self) -> Result<()> {
        if self.stage.is_optional() {
            self.read_stage_layouts();
        }
        for (index, unit) in self.units.iter().enumerate() {
            self.unit = index;
            self.defaults = Defaults::of_stage(self.stage);
            for item in &unit.tree.0 {
                self.at(item, |lowerer| match &item.content {
                    ast::ExternalDeclarationData::Declaration(declaration) => {
                        lowerer.declaration(declaration)
                    }
                    ast::ExternalDeclarationData::FunctionDefinition(definition) => {
                        lowerer.declare_function(&definition.prototype, Some(&definition.statement))
                    }
                    ast::ExternalDeclarationData::Preprocessor(_) => Ok(()),
                })?;
            }
        }
        self.initialise_globals()?;
        self.call_main()
            .map_err(|error| error.at(self.units[0].lines.locate(0)))
    }

    pub fn source(&self) -> &'a Unit {
        &self.units[self.unit]
    }

    /// Lowers a node within the limits, placing any error at it.
    pub fn at<N: NodeContent, T>(
        &mut self,
        node: &Node<N>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let lines = &self.source().lines;
        self.recursion += 1;
        let result = if self.recursion > MAX_RECURSION || self.builder.depth() > MAX_BLOCK_DEPTH {
            Err(Error::unsupported("code that nests this deeply"))
        } else if self.builder.size() > MAX_SIZE {
            Err(Error::unsupported(format!(
                "a shader of more than {MAX_SIZE} operations and variables, once inlined"
            )))
        } else {
            lower(self)
        };
        self.recursion -= 1;
        result.map_err(|error| error.at(lines.locate(offset_of(node))))
    }

    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let defaults = self.defaults;
        self.scopes.push(Scope::new());
        let result = lower(self);
        self.scopes.pop();
        self.defaults = defaults;
        result
    }

    pub fn innermost_scope(&mut self) -> &mut Scope<'a> {
        self.scopes
            .last_mut()
            .unwrap_or(&mut self.top_levels[self.unit].symbols)
    }

    pub fn define(&mut self, name: &str, symbol: Symbol<'a>) -> Result<()> {
        match self.innermost_scope().insert(name.into(), symbol) {
            Some(_) => Err(Error::invalid(format!("`{name}` is already declared"))),
            None => Ok(()),
        }
    }

    pub fn look_up(&self, name: &str) -> Option<&Symbol<'a>> {
        self.scopes
            .iter()
            .rev()
            .chain([&self.top_levels[self.unit].symbols])
            .find_map(|scope| scope.get(name))
    }
}
