//! Forms the *vectors*: the values that some operand needs in consecutive registers.
//!
//! A value can have only one place in one vector. An operand extends the vector that one of its
//! values is already in if there is room, so that a texel can go to an output where it lies. Any
//! other value that is taken is copied.

use smallvec::SmallVec;

use super::code::{Code, Instr, Part, Reg};

/// An operand does not extend another's vector past this many components.
const MAX_SHARED_LENGTH: usize = 4;

/// The value of each component, if it has one.
pub type Vector = SmallVec<[Option<Reg>; 4]>;

/// Inserts the copies that the vectors need, and returns the vectors.
pub fn gather(code: &mut Code) -> Vec<Vector> {
    let mut gatherer = Gatherer {
        vectors: Vec::new(),
        places: vec![None; code.values],
    };
    for id in 0..code.blocks.len() {
        let old = std::mem::take(&mut code.blocks[id].body);
        let mut body = Vec::with_capacity(old.len());
        for mut instr in old {
            let mut operands: SmallVec<[u8; 4]> = instr
                .parts()
                .filter(|part| part.component > 0)
                .map(|part| part.operand)
                .collect();
            operands.sort_unstable();
            operands.dedup();
            for operand in operands {
                let parts = instr
                    .parts_mut()
                    .filter(|part| part.operand == operand)
                    .collect();
                gatherer.operand(parts, code, &mut body);
            }
            body.push(instr);
        }
        code.blocks[id].body = body;
    }
    gatherer.vectors
}

struct Gatherer {
    vectors: Vec<Vector>,
    /// By value: its vector and its component.
    places: Vec<Option<(usize, usize)>>,
}

impl Gatherer {
    fn operand(&mut self, parts: SmallVec<[&mut Part; 4]>, code: &mut Code, body: &mut Vec<Instr>) {
        let (vector, start) = parts
            .iter()
            .find_map(|part| self.room_around(part, &parts))
            .unwrap_or_else(|| {
                self.vectors.push(Vector::new());
                (self.vectors.len() - 1, 0)
            });
        for part in parts {
            let component = start + usize::from(part.component);
            if self.places[part.reg.index()].is_some_and(|place| place != (vector, component)) {
                let copy = code.fresh(part.reg.half);
                body.push(Instr::copy(copy, std::mem::replace(&mut part.reg, copy)));
                self.places.push(None);
            }
            self.places[part.reg.index()] = Some((vector, component));
            let vector = &mut self.vectors[vector];
            vector.resize(vector.len().max(component + 1), None);
            vector[component] = Some(part.reg);
        }
    }

    /// The vector of `anchor` and the component at which the operand would start, if all its parts
    /// fit there.
    fn room_around(&self, anchor: &Part, parts: &[&mut Part]) -> Option<(usize, usize)> {
        let (vector, component) = self.places[anchor.reg.index()]?;
        let start = component.checked_sub(anchor.component.into())?;
        let fits = |part: &&mut Part| {
            let component = start + usize::from(part.component);
            match self.vectors[vector].get(component) {
                Some(Some(held)) => *held == part.reg,
                _ => component < MAX_SHARED_LENGTH,
            }
        };
        parts.iter().all(fits).then_some((vector, start))
    }
}
