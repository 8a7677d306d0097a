//! The labels of a program that is being assembled.

use std::collections::HashMap;

use crate::InputError;
use crate::error::excerpt;

#[derive(Default)]
pub(crate) struct Labels {
    places: HashMap<String, usize>,
    /// Each branch to a label, by its index.
    references: Vec<(usize, String)>,
}

impl Labels {
    pub fn define(&mut self, label: &str, index: usize) -> Result<(), String> {
        let earlier = self.places.insert(label.to_owned(), index);
        match earlier {
            Some(_) => Err(format!("the label `{}` is defined twice", excerpt(label))),
            None => Ok(()),
        }
    }

    pub fn refer(&mut self, label: &str, branch: usize) {
        self.references.push((branch, label.to_owned()));
    }

    /// The index of each branch, and that of its target.
    pub fn resolve(&self, source_lines: &[usize]) -> Result<Vec<(usize, usize)>, InputError> {
        let resolve = |(branch, label): &(usize, String)| match self.places.get(label) {
            Some(&target) => Ok((*branch, target)),
            None => Err(InputError::at_line(
                source_lines[*branch],
                format!("the label `{}` is not defined", excerpt(label)),
            )),
        };
        self.references.iter().map(resolve).collect()
    }
}
