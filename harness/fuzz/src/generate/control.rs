//! Branches, loops, jumps and functions. Every loop has a small bound.

use super::builder::{Builder, Place, Variable, Want};
use super::recipe::Features;
use super::term::{Bound, Kind, Term};

impl Builder {
    /// Writes the statements of a block one level further in, and then a last line.
    fn block(&mut self, place: Place, most: u32, last: impl FnOnce(&mut Self)) {
        let outer = self.place;
        let first = self.variables.len();
        self.place = Place {
            nesting: outer.nesting + 1,
            ..place
        };
        if most > 0 {
            let count = 1 + self.dice.below(most);
            self.statements(count);
        }
        self.close_scope(first);
        last(self);
        self.place = outer;
    }

    fn divergent(&self) -> Place {
        Place {
            is_divergent: true,
            ..self.place
        }
    }

    fn test(&mut self) -> Term {
        let depth = self.dice.below(2);
        self.condition(Want {
            form: Kind::Bool.scalar(),
            depth,
        })
    }

    pub fn branch(&mut self) {
        let is_uniform = self.dice.percent(30);
        let condition = self.uniformly(is_uniform, Self::test);
        let place = if is_uniform {
            self.place
        } else {
            self.divergent()
        };
        let most = self.dice.one_of(&[1, 2, 4]);
        self.line(format!("if ({}) {{", condition.bare()));
        self.block(place, most, |_| {});
        if self.dice.percent(50) {
            self.line("} else {");
            self.block(place, most, |_| {});
        }
        self.line("}");
    }

    /// Computes more conditions than there are predicate registers, and only then branches on them,
    /// on each side of another branch. A loop in each arm keeps it from becoming a selection.
    pub fn crossroads(&mut self) {
        let mut conditions = Vec::new();
        for _ in 0..self.dice.between(5, 7) {
            let condition = self.test();
            conditions.push(self.bind(condition).text);
            if let Some(variable) = self.variables.last_mut() {
                variable.is_read = true;
            }
        }
        let budget = std::mem::take(&mut self.budget);
        let outer = self.test();
        self.line(format!("if ({}) {{", outer.bare()));
        for close in ["} else {", "}"] {
            self.dice.shuffle(&mut conditions);
            self.block(self.divergent(), 0, |own| {
                for condition in &conditions {
                    own.line(format!("if ({condition}) {{"));
                    if own.dice.percent(40) {
                        own.block(own.divergent(), 0, Self::assignment);
                        own.line("} else {");
                    }
                    own.block(own.divergent(), 0, Self::repetition);
                    own.line("}");
                }
            });
            self.line(close);
        }
        self.budget = budget.saturating_sub(2 * conditions.len() as u32);
    }

    /// Leaves uniform values to the second arm of a divergent branch, while the first computes
    /// others. All lanes share the registers of such values, those that wait too.
    pub fn relay(&mut self) {
        let waiting = self.uniform_values();
        let budget = std::mem::take(&mut self.budget);
        let own = self.own_input(Kind::Exact);
        let own = self.resized(&own, 1);
        self.line(format!("if (fract({own} * 2.0) < 0.5) {{"));
        self.block(self.divergent(), 0, |own| {
            own.uniform_values();
            own.repetition();
        });
        self.line("} else {");
        self.block(self.divergent(), 0, |own| {
            own.repetition();
            let first = own.variables.len();
            own.variables.extend(waiting);
            own.close_scope(first);
        });
        self.line("}");
        self.budget = budget.saturating_sub(6);
    }

    /// Computes a few values that are the same in all invocations, and uses each once.
    fn uniform_values(&mut self) -> Vec<Variable> {
        let first = self.variables.len();
        for _ in 0..self.dice.between(2, 4) {
            let form = self.choose_kind().scalar();
            self.uniformly(true, |own| {
                let value = own.expression(Want { form, depth: 2 });
                own.bind(value);
            });
        }
        let values = self.variables[first..].to_vec();
        self.close_scope(first);
        values
    }

    pub fn switch(&mut self) {
        let selector = self.count(4);
        self.line(format!("switch ({}) {{", selector.bare()));
        let mut labels = ["case 0", "case 1", "case 3", "default"];
        self.dice.shuffle(&mut labels);
        for label in &labels[..2 + self.dice.index(3)] {
            self.line(format!("{label}: {{"));
            let falls_through = self.dice.percent(25);
            self.block(self.divergent(), 2, |own| {
                if !falls_through {
                    own.line("break;");
                }
            });
            self.line("}");
        }
        self.line("}");
    }

    pub fn repetition(&mut self) {
        let is_uniform = self.dice.percent(60);
        let may_jump = self.dice.percent(60);
        let trips = if self.dice.percent(15) {
            self.dice.between(2, 4).to_string()
        } else {
            let count = self.uniformly(is_uniform, |own| own.count(4));
            let trips = self.fresh_name('n');
            let least = if self.dice.percent(70) { " + 1" } else { "" };
            self.line(format!("int {trips} = {count}{least};"));
            trips
        };
        let is_divergent = self.place.is_divergent || may_jump || !is_uniform;
        let must_stay = self.place.must_stay || !is_divergent;
        let place = Place {
            loops: self.place.loops + 1,
            is_divergent,
            may_jump,
            must_stay,
            ..self.place
        };

        let counter = self.fresh_name('i');
        let (head, tail) = match self.dice.below(4) {
            0 => (
                "do {".to_owned(),
                format!("}} while (++{counter} < {trips});"),
            ),
            1 => (format!("while ({counter}++ < {trips}) {{"), "}".to_owned()),
            _ => (
                format!("for (int {counter} = 0; {counter} < {trips}; {counter}++) {{"),
                "}".to_owned(),
            ),
        };
        if !head.starts_with("for") {
            self.line(format!("int {counter} = 0;"));
        }
        self.line(head);
        let is_high = self.has_bits() || self.is_plainly_high();
        let term = Term {
            text: counter,
            form: Kind::Int.scalar(),
            bound: Bound::new(5.0, 0),
            is_high,
        };
        self.variables.push(Variable {
            term,
            is_mutable: false,
            is_uniform: !is_divergent,
            is_read: true,
            length: None,
        });
        self.block(place, 5, |_| {});
        self.variables.pop();
        self.line(tail);
    }

    /// Writes a block that only some invocations enter, and that ends as `last` says.
    fn guarded(&mut self, condition: &str, last: impl FnOnce(&mut Self)) {
        self.line(format!("if ({condition}) {{"));
        let most = if self.budget > 0 {
            self.dice.one_of(&[0, 0, 1, 2])
        } else {
            0
        };
        self.block(self.divergent(), most, last);
        self.line("}");
    }

    pub fn jump(&mut self) {
        let condition = self.test();
        let jump = self.dice.one_of(&["break;", "break;", "continue;"]);
        self.guarded(condition.bare(), |own| own.line(jump));
    }

    /// A condition that few invocations meet, so that most go on to the rest of the program.
    fn rare_test(&mut self) -> String {
        let own = self.own_input(Kind::Exact);
        let own = self.resized(&own, 1);
        let is_chosen = format!("fract({own} * 2.0) < 0.25");
        if self.dice.percent(50) {
            is_chosen
        } else {
            format!("{} && {is_chosen}", self.test())
        }
    }

    pub fn discard(&mut self) {
        let condition = self.rare_test();
        self.guarded(&condition, |own| own.line("discard;"));
        self.has_exited = true;
    }

    pub fn early_return(&mut self) {
        let condition = self.rare_test();
        self.guarded(&condition, |own| {
            own.write_stand_in_outputs();
            own.line("return;");
        });
        self.has_exited = true;
    }

    /// Writes a function that updates one variable and returns a value, and calls it.
    pub fn function_call(&mut self) {
        let is_plain = |variable: &Variable| variable.is_mutable && variable.length.is_none();
        let Some(updated) = self
            .choose_variable(is_plain)
            .map(|variable| self.variables[variable].term.clone())
        else {
            return;
        };
        let form = Kind::Exact.lanes(self.choose_lanes());
        let is_high = self.choose_precision();
        let given = self.any(form);
        let bound = self.capacity(Kind::Exact, is_high);
        let given = self.fit(given, bound);
        let name = self.fresh_name('f');
        let parameters = [
            Term {
                text: "p".into(),
                ..updated
            },
            Term {
                text: "q".into(),
                form,
                bound,
                is_high,
            },
        ];

        let [first, second] = parameters
            .each_ref()
            .map(|term| self.declared(term.form, term.is_high));
        let parameters = parameters.map(|term| Variable {
            term,
            is_mutable: true,
            is_uniform: false,
            is_read: false,
            length: None,
        });
        let caller = (
            std::mem::replace(
                &mut self.text,
                format!("{second} {name}(inout {first} p, {second} q) {{\n"),
            ),
            std::mem::replace(&mut self.variables, parameters.into()),
            std::mem::replace(
                &mut self.place,
                Place {
                    is_in_function: true,
                    ..Place::default()
                },
            ),
        );
        self.function_body();
        self.interface.functions += &format!("{}}}\n\n", self.text);
        (self.text, self.variables, self.place) = caller;
        self.bind(Term {
            text: format!("{name}({updated}, {})", given.bare()),
            form,
            bound,
            is_high,
        });
    }

    fn function_body(&mut self) {
        self.statements(2);
        if self.has(Features::RETURNS) || self.dice.percent(50) {
            let condition = self.test();
            self.guarded(condition.bare(), |own| own.line("return -q;"));
            self.statements(2);
        }
        self.close_scope(2);
        self.line("return q;");
    }
}
