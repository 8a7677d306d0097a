//! Functions: their declarations, the choice among overloads, and inlining.

use std::rc::Rc;

use glsl_lang::ast::{
    self, ExprData, FunIdentifierData, FunctionParameterDeclarationData as Declared,
};

use super::control::Construct;
use super::expression::Term;
use super::lower::{Defaults, Lowerer, Scope, Symbol, offset_of};
use super::place::Place;
use super::qualifier::Class;
use super::types::Ty;
use super::value::Operand;
use crate::error::{Error, Result};
use crate::ir::{Precision, Storage};

struct Parameter<'a> {
    name: Option<&'a str>,
    ty: Ty,
    precision: Option<Precision>,
    is_read: bool,
    is_written: bool,
    is_const: bool,
}

pub(super) struct Function<'a> {
    name: &'a str,
    parameters: Vec<Parameter<'a>>,
    result: Ty,
    result_precision: Option<Precision>,
    body: Option<&'a ast::CompoundStatement>,
    unit: usize,
    /// Where it is declared. Only what follows can see it.
    offset: u32,
    defaults: Defaults,
}

impl Function<'_> {
    fn has_signature_of(&self, other: &Self) -> bool {
        self.parameters
            .iter()
            .map(|parameter| &parameter.ty)
            .eq(other.parameters.iter().map(|parameter| &parameter.ty))
    }
}

/// A call that is being inlined.
pub(super) struct Frame<'a> {
    function: Rc<Function<'a>>,
    pub result: Option<Place<'a>>,
}

/// An argument, evaluated once. Which of its two sides is needed depends on the overload.
pub(super) struct Argument<'a> {
    pub ty: Ty,
    pub place: Option<Place<'a>>,
    /// Absent for samplers and the like.
    pub value: Option<Operand<'a>>,
}

impl<'a> Lowerer<'a> {
    pub fn declare_function(
        &mut self,
        prototype: &'a ast::FunctionPrototype,
        body: Option<&'a ast::CompoundStatement>,
    ) -> Result<()> {
        let mut parameters = Vec::new();
        for parameter in &prototype.parameters {
            let (qualifier, specifier, declarator) = match &parameter.content {
                Declared::Named(qualifier, declarator) => {
                    (qualifier, &declarator.ty, Some(&declarator.ident))
                }
                Declared::Unnamed(qualifier, specifier) => (qualifier, specifier, None),
            };
            let qualifiers = self.qualifiers(qualifier.as_ref())?;
            let ty = self.specified_type(specifier)?;
            let ty = self.arrayed(
                ty,
                declarator.and_then(|declarator| declarator.array_spec.as_ref()),
            )?;
            if ty != Ty::Void {
                parameters.push(Parameter {
                    name: declarator.map(|declarator| declarator.ident.as_str()),
                    precision: qualifiers.precision.or(self.defaults.of(&ty)),
                    ty,
                    is_read: qualifiers.class != Class::Out,
                    is_written: matches!(qualifiers.class, Class::Out | Class::InOut),
                    is_const: qualifiers.is_const,
                });
            }
        }
        let name = prototype.name.as_str();
        let result = self.specified_type(&prototype.ty.ty)?;
        let result_precision = self
            .qualifiers(prototype.ty.qualifier.as_ref())?
            .precision
            .or(self.defaults.of(&result));
        let unit = self.unit;
        let offset = offset_of(prototype);
        let defaults = self.defaults;
        let function = Function {
            name,
            parameters,
            result,
            result_precision,
            body,
            unit,
            offset,
            defaults,
        };
        if body.is_some() && self.definition_of(&function).is_some() {
            return Err(Error::invalid(format!("`{name}` is already defined")));
        }
        self.top_levels[self.unit]
            .functions
            .entry(name.into())
            .or_default()
            .push(Rc::new(function));
        Ok(())
    }

    /// Every declaration of `name` in the stage.
    fn overloads(&self, name: &str) -> impl Iterator<Item = &Rc<Function<'a>>> {
        self.top_levels
            .iter()
            .filter_map(move |top_level| top_level.functions.get(name))
            .flatten()
    }

    fn definition_of(&self, declared: &Function<'a>) -> Option<Rc<Function<'a>>> {
        self.overloads(declared.name)
            .find(|other| other.body.is_some() && other.has_signature_of(declared))
            .cloned()
    }

    pub fn call_main(&mut self) -> Result<()> {
        let main = self
            .overloads("main")
            .find(|function| function.parameters.is_empty())
            .cloned();
        let main =
            main.ok_or_else(|| Error::invalid(format!("the {} shader has no `main`", self.stage)))?;
        self.inline(&main, &[]).map(drop)
    }

    pub fn call(
        &mut self,
        callee: &'a ast::FunIdentifier,
        arguments: &'a [ast::Expr],
    ) -> Result<Operand<'a>> {
        let name = match &callee.content {
            FunIdentifierData::TypeSpecifier(specifier) => {
                let ty = self.specified_type(specifier)?;
                let values = arguments
                    .iter()
                    .map(|argument| self.value(argument))
                    .collect::<Result<_>>()?;
                return self.construct(&ty, values);
            }
            FunIdentifierData::Expr(callee) => match &callee.content {
                ExprData::Variable(name) => name.as_str(),
                ExprData::Dot(whole, name) if name.as_str() == "length" && arguments.is_empty() => {
                    return self.length(whole);
                }
                _ => return Err(Error::invalid("this cannot be called")),
            },
        };
        let arguments = arguments
            .iter()
            .map(|argument| self.argument(argument))
            .collect::<Result<Vec<_>>>()?;
        let declared = self.best_overload(name, &arguments, offset_of(callee));
        // From GLSL 1.30 on, a function hides only the built-in of its own signature.
        let hides_built_ins =
            |&(conversions, _): &(usize, _)| conversions == 0 || !self.source().is_at_least(130, 0);
        if !declared.as_ref().is_some_and(hides_built_ins)
            && let Some(result) = self.built_in(name, &arguments)?
        {
            return Ok(result);
        }
        let Some((_, function)) = declared else {
            let types: Vec<_> = arguments
                .iter()
                .map(|argument| argument.ty.to_string())
                .collect();
            return Err(Error::invalid(format!(
                "there is no function `{name}({})`",
                types.join(", ")
            )));
        };
        self.inline(&function, &arguments)
    }

    fn argument(&mut self, expression: &'a ast::Expr) -> Result<Argument<'a>> {
        Ok(match self.term(expression)? {
            Term::Value(value) => Argument {
                ty: value.ty.clone(),
                place: None,
                value: Some(value),
            },
            Term::Place(place) => {
                let value = place.ty.is_data().then(|| place.load()).transpose()?;
                Argument {
                    ty: place.ty.clone(),
                    place: Some(place),
                    value,
                }
            }
        })
    }

    fn length(&mut self, whole: &'a ast::Expr) -> Result<Operand<'a>> {
        let whole = self.term(whole)?;
        if let Term::Place(place) = &whole
            && let Some(length) = place.runtime_length()
        {
            return Ok(length.into());
        }
        let length = whole
            .ty()
            .elements()
            .map(|(_, length)| length)
            .or(whole.ty().vector().map(|ty| ty.lanes.into()));
        let length =
            length.ok_or_else(|| Error::invalid(format!("a {} has no length", whole.ty())))?;
        Ok(self.builder.int(length.cast_signed()).into())
    }

    /// The function of this shader that takes the arguments with the fewest conversions, and how
    /// many those are.
    fn best_overload(
        &self,
        name: &str,
        arguments: &[Argument<'a>],
        offset: u32,
    ) -> Option<(usize, Rc<Function<'a>>)> {
        let declared = self.top_levels[self.unit].functions.get(name)?;
        self.best_among(
            declared.iter().filter(|function| function.offset <= offset),
            arguments,
        )
    }

    fn best_among<'f>(
        &self,
        functions: impl Iterator<Item = &'f Rc<Function<'a>>>,
        arguments: &[Argument<'a>],
    ) -> Option<(usize, Rc<Function<'a>>)>
    where
        'a: 'f,
    {
        let accepts = |(parameter, argument): (&Parameter, &Argument)| {
            (!parameter.is_read || self.converts(&argument.ty, &parameter.ty))
                && (!parameter.is_written || self.converts(&parameter.ty, &argument.ty))
        };
        let candidates = functions.filter_map(|function| {
            let pairs = || function.parameters.iter().zip(arguments);
            let conversions = pairs()
                .filter(|(parameter, argument)| parameter.ty != argument.ty)
                .count();
            (function.parameters.len() == arguments.len() && pairs().all(accepts))
                .then(|| (conversions, function.clone()))
        });
        candidates.min_by_key(|&(conversions, _)| conversions)
    }

    fn inline(
        &mut self,
        declared: &Function<'a>,
        arguments: &[Argument<'a>],
    ) -> Result<Operand<'a>> {
        let name = declared.name;
        // The linker takes a definition in another shader if the arguments convert to its
        // parameters.
        let is_linkable = |other: &&Rc<Function>| {
            other.body.is_some() && other.unit != declared.unit && other.result == declared.result
        };
        let by_conversion = || {
            Some(
                self.best_among(self.overloads(name).filter(is_linkable), arguments)?
                    .1,
            )
        };
        let function = self.definition_of(declared).or_else(by_conversion);
        let function =
            function.ok_or_else(|| Error::invalid(format!("`{name}` is never defined")))?;
        if self
            .frames
            .iter()
            .any(|frame| Rc::ptr_eq(&frame.function, &function))
        {
            return Err(Error::invalid(format!("`{name}` calls itself")));
        }
        let pairs = || function.parameters.iter().zip(arguments);
        let locals = pairs()
            .map(|(parameter, argument)| self.pass(parameter, argument))
            .collect::<Result<Vec<_>>>()?;
        let named = function.parameters.iter().zip(&locals);
        let scope = named.filter_map(|(parameter, local)| {
            Some((parameter.name?.into(), Symbol::Place(local.clone())))
        });
        let result = (function.result != Ty::Void)
            .then(|| {
                Place::allocate(
                    self.builder,
                    name,
                    &function.result,
                    function.result_precision,
                    &Storage::Private,
                )
            })
            .transpose()?;
        self.run_body(
            Frame {
                function: function.clone(),
                result: result.clone(),
            },
            scope.collect(),
        )?;

        for ((_, argument), local) in pairs()
            .zip(&locals)
            .filter(|((parameter, _), _)| parameter.is_written)
        {
            let place = argument
                .place
                .as_ref()
                .ok_or_else(|| Error::invalid(format!("`{name}` needs a variable to write")))?;
            self.assign(place, local.load()?)?;
        }
        match result {
            Some(result) => result.load(),
            None => Ok(Operand::void()),
        }
    }

    /// The place of a parameter. Samplers and the like are passed by reference, since nothing can
    /// write them.
    fn pass(&self, parameter: &Parameter<'a>, argument: &Argument<'a>) -> Result<Place<'a>> {
        let Some(value) = &argument.value else {
            return argument
                .place
                .clone()
                .ok_or_else(|| Error::invalid("this argument has no value"));
        };
        let name = parameter.name.unwrap_or("parameter");
        let mut local = Place::allocate(
            self.builder,
            name,
            &parameter.ty,
            parameter.precision,
            &Storage::Private,
        )?;
        if parameter.is_read {
            local.store(&self.coerce(value.clone(), &parameter.ty)?)?;
        }
        local.is_writable = !parameter.is_const;
        Ok(local)
    }

    fn run_body(&mut self, frame: Frame<'a>, parameters: Scope<'a>) -> Result<()> {
        let body = frame.function.body;
        let unit = frame.function.unit;
        let defaults = frame.function.defaults;
        let caller = (
            std::mem::replace(&mut self.scopes, vec![parameters]),
            self.unit,
            self.defaults,
        );
        self.unit = unit;
        self.defaults = defaults;
        self.frames.push(frame);
        let statements = body.map_or(&[][..], |body| &body.statement_list);
        let result = self.once(Construct::Function, |lowerer| {
            lowerer.scoped(|lowerer| lowerer.statements(statements))
        });
        self.frames.pop();
        (self.scopes, self.unit, self.defaults) = caller;
        result
    }
}
