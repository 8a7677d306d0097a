//! Which components of its outputs a shader writes, and whether it demotes.
//!
//! Mesa's listing names only the first register of each output. The NIR that precedes it has the
//! rest, in its `store_output` lines. It also tells a demote from a kill, which the listing does
//! not.

use memchr::{memmem, memrchr};
use shadersim::Stage;
use shadersim::ir3::Directives;

use super::scan::end_of_line;
use crate::pasted;

/// What is searched for. None has a blank, since a browser may have replaced those.
const HEADING: &str = "(final";
const STORE: &str = "store_output";
const DEMOTE: &str = "@demote";
/// More than any shader has.
const MOST_OUTPUTS: usize = 256;

/// What the lines before a listing say.
#[derive(Clone, Debug, Default)]
pub struct Stores {
    /// The last heading of a shader's final NIR, and how many there were.
    heading: String,
    headings: usize,
    /// By location.
    masks: Vec<(String, u8)>,
    /// Some store could not be read, or has an index.
    is_incomplete: bool,
    pub demotes: bool,
}

impl Stores {
    /// Takes in whole lines.
    pub fn read(&mut self, lines: &[u8]) {
        let line_at = |at: usize| {
            let start = memrchr(b'\n', &lines[..at]).map_or(0, |end| end + 1);
            let line = String::from_utf8_lossy(&lines[start..end_of_line(lines, at)]);
            pasted::plain(&line).into_owned()
        };
        let mut rest = 0;
        for at in memmem::find_iter(lines, HEADING).take(MOST_OUTPUTS) {
            *self = Self {
                heading: line_at(at),
                headings: self.headings + 1,
                ..Self::default()
            };
            rest = at;
        }
        self.demotes |= memmem::find(&lines[rest..], DEMOTE.as_bytes()).is_some();
        if self.headings != 1 {
            return;
        }
        while let Some(at) = memmem::find(&lines[rest..], STORE.as_bytes()) {
            let line = line_at(rest + at);
            rest = end_of_line(lines, rest + at);
            let Some((location, mask)) = store(&line) else {
                self.is_incomplete = true;
                continue;
            };
            match self.masks.iter().position(|(known, _)| known == location) {
                Some(place) => self.masks[place].1 |= mask,
                None if self.masks.len() < MOST_OUTPUTS => {
                    self.masks.push((location.to_owned(), mask));
                }
                None => self.is_incomplete = true,
            }
        }
    }

    /// Replaces the guessed masks of a listing, if all of this is surely about it.
    pub fn apply(&self, stage: Stage, name: &str, directives: &mut Directives) {
        let heading = format!("for {} shader {name}:", stage.shader_db_name());
        if self.headings != 1 || self.is_incomplete || !self.heading.contains(&heading) {
            return;
        }
        let mask_of = |name: &str| {
            // The listing and NIR spell this one differently.
            let name = name.replace("GS_VERTEX_FLAGS", "VARYING_SLOT_GS_VERTEX_FLAGS_IR3");
            let known = self.masks.iter().find(|(location, _)| *location == name);
            known.map(|&(_, mask)| mask)
        };
        let masks = directives
            .outputs
            .iter()
            .map(|output| mask_of(&output.name));
        let Some(masks) = masks.collect::<Option<Vec<_>>>() else {
            return;
        };
        for (output, mask) in directives.outputs.iter_mut().zip(masks) {
            output.mask = mask;
        }
        directives.output_masks_are_guesses = false;
        directives.outputs_may_be_undefined = true;
    }
}

/// `@store_output (%1, %0 (0x0)) (base=0, wrmask=xy, component=2, io location=NAME slots=1)`
fn store(line: &str) -> Option<(&str, u8)> {
    let field = |name: &str| {
        let (_, rest) = line.split_once(name)?;
        rest.split([' ', ',', ')']).next()
    };
    let first = field(" component=")?
        .parse::<u8>()
        .ok()
        .filter(|&it| it < 4)?;
    let mut mask = 0u8;
    for letter in field("wrmask=")?.chars() {
        mask |= 1 << "xyzw".find(letter)? << first;
    }
    (field(" slots=")? == "1" && mask < 16).then_some((field(" location=")?, mask))
}
