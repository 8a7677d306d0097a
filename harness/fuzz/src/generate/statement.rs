//! Statements that declare and assign, and the care that keeps every value on a path to an output.

use super::builder::{Builder, Variable, Want};
use super::recipe::{Features, Profile};
use super::term::{Bound, Form, Kind, Term};

/// The deepest that branches and loops nest.
const MAX_NESTING: u32 = 4;

impl Builder {
    pub fn statements(&mut self, count: u32) {
        for _ in 0..count {
            self.budget = self.budget.saturating_sub(1);
            self.statement();
            if self.budget == 0 {
                break;
            }
        }
    }

    fn statement(&mut self) {
        let nests = u32::from(self.budget > 0 && self.place.nesting < MAX_NESTING);
        let control = nests
            * if self.recipe.profile == Profile::ControlFlow {
                2
            } else {
                1
            };
        let may_exit = u32::from(!self.place.must_stay && !self.place.is_in_function);
        let is_in_main = u32::from(!self.place.is_in_function);
        self.apply(
            (),
            &[
                (
                    if self.recipe.profile == Profile::Scheduling {
                        20
                    } else {
                        8
                    },
                    |own, ()| own.temporary(),
                ),
                (10, |own, ()| own.assignment()),
                (1, |own, ()| {
                    let form = own.choose_kind().lanes(own.choose_lanes());
                    own.mutable(form);
                }),
                (self.weight(Features::SWAPS, 3), |own, ()| own.swap()),
                (self.weight(Features::ARRAYS, 2), |own, ()| {
                    own.replacement();
                }),
                (control * self.weight(Features::BRANCHES, 5), |own, ()| {
                    own.branch();
                }),
                (
                    control * self.weight(Features::LOOPS, 3_u32.saturating_sub(self.place.loops)),
                    |own, ()| own.repetition(),
                ),
                (
                    u32::from(self.place.nesting == 0 && self.has_bits())
                        * nests
                        * self.weight(Features::BRANCHES | Features::LOOPS, 1),
                    |own, ()| own.crossroads(),
                ),
                (
                    u32::from(!self.place.is_divergent && self.has_bits())
                        * is_in_main
                        * nests
                        * self.weight(Features::BRANCHES | Features::UNIFORM_MATH, 2),
                    |own, ()| own.relay(),
                ),
                (control * self.weight(Features::SWITCH, 1), |own, ()| {
                    own.switch();
                }),
                (
                    u32::from(self.place.may_jump) * self.weight(Features::JUMPS, 6),
                    |own, ()| own.jump(),
                ),
                (may_exit * self.weight(Features::RETURNS, 1), |own, ()| {
                    own.early_return();
                }),
                (may_exit * self.weight(Features::DISCARD, 2), |own, ()| {
                    own.discard();
                }),
                (
                    is_in_main * nests * self.weight(Features::FUNCTIONS, 1),
                    |own, ()| own.function_call(),
                ),
                (is_in_main * self.memory_weight(), |own, ()| {
                    own.memory_statement();
                }),
            ],
        );
    }

    /// Declares a variable that keeps its first value, and so its exact bound.
    pub fn bind(&mut self, value: Term) -> Term {
        let is_high = self.choose_precision();
        let value = self.storable(value, is_high);
        let term = Term {
            text: self.fresh_name('t'),
            is_high,
            ..value
        };
        self.line(format!(
            "{} {term} = {};",
            self.declared(term.form, is_high),
            value.bare()
        ));
        let is_uniform = self.is_uniform_only;
        self.variables.push(Variable {
            term: term.clone(),
            is_mutable: false,
            is_uniform,
            is_read: false,
            length: None,
        });
        term
    }

    fn storable(&mut self, value: Term, is_high: bool) -> Term {
        let kind = value.form.kind;
        if self.is_exact(kind, is_high, value.bound) {
            value
        } else {
            self.fit(value, self.capacity(kind, is_high))
        }
    }

    fn temporary(&mut self) {
        let form = self.choose_kind().lanes(self.choose_lanes());
        let is_uniform = self.has(Features::UNIFORM_MATH) && self.dice.percent(30);
        self.uniformly(is_uniform, |own| {
            let value = own.any(form);
            own.bind(value);
        });
    }

    /// Declares a variable that can be assigned.
    pub fn mutable(&mut self, form: Form) {
        let depth = self.dice.below(2);
        let value = self.expression(Want { form, depth });
        self.declare_mutable(vec![value]);
    }

    pub fn array(&mut self) {
        let kind = Some(self.choose_kind())
            .filter(|&kind| kind != Kind::Bool)
            .unwrap_or(Kind::Exact);
        let want = Want {
            form: kind.lanes(self.choose_lanes()),
            depth: 0,
        };
        let length = if self.has_bits() {
            self.dice.one_of(&[2, 4, 4, 8, 16])
        } else {
            self.dice.one_of(&[2, 4])
        };
        let values = (0..length).map(|_| self.leaf(want)).collect();
        self.declare_mutable(values);
    }

    /// With more than one value it is an array.
    pub fn declare_mutable(&mut self, values: Vec<Term>) {
        let form = values[0].form;
        let is_high = self.choose_precision();
        let bound = self.capacity(form.kind, is_high);
        let length = Some(values.len() as u32).filter(|&length| length > 1);
        let values: Vec<_> = values
            .into_iter()
            .map(|value| self.fit(value, bound).bare().to_owned())
            .collect();
        let term = Term {
            text: self.fresh_name('m'),
            form,
            bound,
            is_high,
        };
        let declared = self.declared(form, is_high);
        self.line(match length {
            Some(length) => format!(
                "{declared} {term}[{length}] = {form}[{length}]({});",
                values.join(", ")
            ),
            None => format!("{declared} {term} = {};", values[0]),
        });
        self.variables.push(Variable {
            term,
            is_mutable: true,
            is_uniform: false,
            is_read: false,
            length,
        });
    }

    /// A variable that can be assigned, or an element or some lanes of one.
    fn target(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Term> {
        let variable = self.choose_variable(|variable| variable.is_mutable && suits(variable))?;
        let whole = self.element(variable);
        let mut lanes: Vec<_> = (0..whole.form.lanes).collect();
        if self.has(Features::PARTIAL_WRITES) && self.dice.percent(60) {
            self.dice.shuffle(&mut lanes);
            lanes.truncate(1 + self.dice.index(lanes.len()));
        }
        Some(whole.swizzled(&lanes))
    }

    fn assign(&mut self, target: &Term, value: Term) {
        let value = self.fit(value, target.bound);
        self.line(format!("{target} = {};", value.bare()));
    }

    /// Combines a value with what a target holds, so that neither is lost.
    fn accumulate(&mut self, target: &Term, value: Term) {
        let operands = [target.clone(), value];
        let combined = match target.form.kind {
            Kind::Rough => Self::mean(&operands),
            Kind::Bool if target.form.lanes > 1 => {
                target.then(format!("notEqual({target}, {})", operands[1]), Bound::BIT)
            }
            Kind::Bool => target.then(format!("({target} ^^ {})", operands[1]), Bound::BIT),
            _ => self.sum(operands, '+'),
        };
        self.assign(target, combined);
    }

    pub fn assignment(&mut self) {
        let Some(target) = self.target(|_| true) else {
            return;
        };
        let value = self.any(target.form);
        // What is overwritten on only some paths is still live.
        let overwrites = self
            .dice
            .percent(if self.place.nesting > 0 { 45 } else { 10 });
        if overwrites {
            self.assign(&target, value);
        } else {
            self.accumulate(&target, value);
        }
    }

    /// Reads an element of an array and overwrites one, which only their indices tell apart.
    fn replacement(&mut self) {
        let is_array = |variable: &Variable| variable.length.is_some();
        let (Some(read), Some(written)) = (self.target(is_array), self.target(is_array)) else {
            return;
        };
        let value = self.leaf(Want {
            form: written.form,
            depth: 0,
        });
        self.bind(read);
        self.assign(&written, value);
    }

    /// Exchanges two variables or rotates one, which in a loop or a branch needs a parallel copy.
    fn swap(&mut self) {
        let Some(first) = self.target(|variable| variable.length.is_none()) else {
            return;
        };
        let is_like = |variable: &Variable| {
            let Term {
                form,
                bound,
                ref text,
                ..
            } = variable.term;
            variable.is_mutable
                && variable.length.is_none()
                && (form, bound) == (first.form, first.bound)
                && *text != first.text
        };
        match self
            .choose_variable(is_like)
            .map(|variable| self.variables[variable].term.clone())
        {
            Some(second) => {
                let held = self.fresh_name('t');
                self.line(format!(
                    "{} {held} = {first};",
                    self.declared(first.form, first.is_high)
                ));
                self.line(format!("{first} = {second};"));
                self.line(format!("{second} = {held};"));
            }
            None if first.form.lanes > 1 => {
                let rotated = first.swizzled(&(1..first.form.lanes).chain([0]).collect::<Vec<_>>());
                self.assign(&first, rotated);
            }
            None => self.assignment(),
        }
    }

    /// Takes the variables from `first` on out of scope, and gives the values in them that would
    /// otherwise be dead.
    pub fn retire(&mut self, first: usize) -> Vec<Term> {
        let mut values = Vec::new();
        for variable in self
            .variables
            .split_off(first)
            .into_iter()
            .filter(|variable| variable.is_mutable || !variable.is_read)
        {
            let term = variable.term;
            match variable.length {
                Some(length) => values.extend(
                    (0..length.min(3))
                        .map(|_| term.then(format!("{term}[{}]", self.index(length)), term.bound)),
                ),
                None => values.push(term),
            }
        }
        values
    }

    /// Ends a scope, passing what it computed to the variables outside.
    pub fn close_scope(&mut self, first: usize) {
        for value in self.retire(first) {
            let kind = value.form.kind;
            let fallback =
                |own: &mut Self| own.target(|variable| variable.term.form.kind == Kind::Exact);
            let Some(target) = self
                .target(|variable| variable.term.form.kind == kind)
                .or_else(|| fallback(self))
            else {
                continue;
            };
            if kind != Kind::Rough || target.form.kind == kind {
                let value = if target.form.kind == kind {
                    value
                } else {
                    self.as_exact(value)
                };
                let value = self.gathered(value, target.form.lanes);
                self.accumulate(&target, value);
            }
        }
    }

    /// An exact float on which all of a boolean or an integer bears.
    pub fn as_exact(&mut self, value: Term) -> Term {
        let small = match value.form.kind {
            Kind::Exact | Kind::Rough => return value,
            Kind::Bool => Term {
                is_high: self.is_plainly_high(),
                ..value
            },
            _ if value.is_high && self.has_bits() => {
                let word = if value.form.kind == Kind::Uint {
                    value
                } else {
                    value.cast(Kind::Uint, Bound::WORD)
                };
                word.then(format!("({word} * 0x9e3779b1u >> 28)"), Bound::new(15.0, 0))
            }
            _ => self.fit(value, Bound::new(31.0, 0)),
        };
        small
            .cast(Kind::Exact, small.bound)
            .scaled(if small.bound == Bound::BIT { -2 } else { -4 })
    }

    /// A value in some number of lanes. Most often all of its own lanes bear on them.
    pub fn gathered(&mut self, value: Term, lanes: u8) -> Term {
        let count = value.form.lanes;
        let part = |first: u8| {
            value.swizzled(
                &(first..first + lanes)
                    .map(|lane| lane % count)
                    .collect::<Vec<_>>(),
            )
        };
        if value.form.kind == Kind::Bool || (count > lanes && self.dice.percent(25)) {
            return self.resized(&value, lanes);
        }
        let add = |sum: Term, first: u8| match value.form.kind {
            Kind::Rough => Self::mean(&[sum, part(first)]),
            _ => self.sum([sum, part(first)], '+'),
        };
        (lanes..count).step_by(lanes.into()).fold(part(0), add)
    }
}
