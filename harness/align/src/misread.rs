//! Explains an operand that is a right value, but not the one that was wanted.
//!
//! The wanted value has an identity: the class of the operation that computes it, or the name of an
//! input. So AFTER's trace shows what became of it. It was overwritten in the place that was read,
//! or written there too late, or put elsewhere, or never computed.

use rustc_hash::FxHashSet;
use shadersim::storage::Storage;

use crate::culprit::{Blame, Overwriter, Pair};
use crate::history::{History, Link, Read};

/// A value, whichever side computes it and wherever it lies.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Identity {
    name: u64,
    bits: Option<u32>,
}

fn identity_of(history: &History<'_>, classes: &[u64], source: Read) -> Option<Identity> {
    let name = match source.writer {
        Some(writer) => classes[history.events[writer].op],
        None => history.graph.input_in(source.place)?,
    };
    Some(Identity {
        name,
        bits: source.value,
    })
}

/// What became of the wanted value. The numbers are events.
enum Fate {
    /// `writer` is absent for an input.
    Overwritten {
        writer: Option<usize>,
        by: usize,
    },
    Late {
        writer: usize,
    },
    Elsewhere {
        writer: Option<usize>,
        place: Storage,
    },
    Missing,
}

impl Pair<'_> {
    /// `actual` is AFTER's read, and `right` is BEFORE's.
    pub fn misread(&self, right: Link, actual: Link) -> Blame {
        let wanted = identity_of(
            &self.before,
            &self.alignment.before.classes,
            self.before.source_of(right),
        );
        let links = Vec::from_iter(self.after.links(actual));
        // A register may have held the value by chance, long before the fill that was to bring it.
        let at_place = links
            .iter()
            .rev()
            .find_map(|&link| Some((link, self.fate_at(link, wanted?)?)));
        let (link, fate) = at_place.unwrap_or_else(|| {
            let link = self.first_useless_copy(&links);
            (
                link,
                wanted.map_or(Fate::Missing, |wanted| self.whereabouts(wanted, link)),
            )
        });

        let writers = match fate {
            Fate::Overwritten { writer, by } => [Some(by), writer],
            Fate::Late { writer } => [link.read.writer, Some(writer)],
            Fate::Elsewhere { writer, .. } => [writer, link.read.writer],
            Fate::Missing => [link.read.writer, None],
        };
        let events = [link.reader]
            .into_iter()
            .chain(links.iter().map(|link| link.reader))
            .chain(writers.into_iter().flatten());
        let involved = Vec::from_iter(events.map(|event| self.after.instruction_of(event)));
        // A reader that is just as it was can only be the victim of a neighbour that is not.
        let holders = (0..link.reader)
            .filter(|&event| wanted.is_some_and(|wanted| self.writes(event, wanted)));
        let mut suspects = involved
            .iter()
            .copied()
            .chain(holders.map(|event| self.after.instruction_of(event)));
        let edited = suspects.find(|&instruction| self.alignment.is_edited(instruction));
        Blame {
            instruction: edited.unwrap_or(involved[0]),
            story: self.story(link, right.read.value, &fate, actual.reader),
            involved,
            overwriter: match fate {
                Fate::Overwritten { by, .. } => Some(Overwriter {
                    index: self.after.instruction_of(by),
                    in_other_lanes: !self.after.events[by].is_own,
                }),
                _ => None,
            },
            ..Blame::default()
        }
    }

    /// Whether an event of AFTER writes the wanted value, by computing or by copying it.
    fn writes(&self, event: usize, wanted: Identity) -> bool {
        let Some(&(place, value)) = self.after.events[event].writes.last() else {
            return false;
        };
        let read = Read {
            place,
            value,
            writer: Some(event),
        };
        value == wanted.bits && {
            let source = self.after.source_of(Link {
                reader: event + 1,
                read,
            });
            identity_of(&self.after, &self.alignment.after.classes, source) == Some(wanted)
        }
    }

    /// The fate of the wanted value, if it is ever in the place that a link reads.
    fn fate_at(&self, link: Link, wanted: Identity) -> Option<Fate> {
        let place = link.read.place;
        let touches = |&event: &usize| self.after.events[event].writes_to(place);
        let earlier = Vec::from_iter((0..link.reader).filter(touches));
        if let Some(position) = earlier
            .iter()
            .rposition(|&event| self.writes(event, wanted))
        {
            let by = *earlier.get(position + 1)?;
            return Some(Fate::Overwritten {
                writer: Some(earlier[position]),
                by,
            });
        }
        if self.after.graph.input_in(place) == Some(wanted.name) {
            return Some(Fate::Overwritten {
                writer: None,
                by: *earlier.first()?,
            });
        }
        let next = (link.reader + 1..self.after.events.len()).find(touches)?;
        self.writes(next, wanted)
            .then_some(Fate::Late { writer: next })
    }

    /// Where the wanted value was put last before a link read its place.
    fn whereabouts(&self, wanted: Identity, link: Link) -> Fate {
        let holder = (0..link.reader).rfind(|&event| self.writes(event, wanted));
        let written = holder.and_then(|event| self.after.events[event].writes.last());
        match written
            .map(|&(place, _)| place)
            .or_else(|| self.after.graph.place_of_input(wanted.name))
        {
            Some(place) => Fate::Elsewhere {
                writer: holder,
                place,
            },
            None => Fate::Missing,
        }
    }

    /// A copy is made for some reader. So the earliest on the way that serves none rightly has
    /// taken the wrong value, and if all do, the reader has.
    fn first_useless_copy(&self, links: &[Link]) -> Link {
        let mut useful = FxHashSet::default();
        for event in
            (0..self.after.events.len()).filter(|&event| self.after.copied_by(event).is_none())
        {
            let Some(counterpart) = self.counterpart(event) else {
                continue;
            };
            for (old, new) in self
                .before
                .operands(counterpart)
                .zip(self.after.operands(event))
            {
                if old.read.value == new.read.value {
                    useful.extend(self.after.links(new).skip(1).map(|link| link.reader));
                }
            }
        }
        let useless = links[1..]
            .iter()
            .take_while(|link| !useful.contains(&link.reader));
        *useless.last().unwrap_or(&links[0])
    }

    fn story(&self, link: Link, right: Option<u32>, fate: &Fate, user: usize) -> Vec<String> {
        let name = |event: usize| {
            let waiting = if self.after.events[event].is_own {
                ""
            } else {
                " (in other lanes, while this one waited)"
            };
            format!("{}{waiting}", self.after.instruction_of(event))
        };
        let Read {
            place,
            value,
            writer,
        } = link.read;
        let mut story = vec![format!(
            "{} read {place} = {}, and should have read {}",
            name(link.reader),
            place.show(value),
            place.show(right)
        )];
        let actual_writer = match writer {
            Some(writer) => format!("{place} was last written by {}", name(writer)),
            None => format!("nothing had written {place}"),
        };
        story.push(match *fate {
            Fate::Overwritten {
                writer: Some(writer),
                by,
            } => {
                format!(
                    "{} wrote that value to {place}, and {} overwrote it",
                    name(writer),
                    name(by)
                )
            }
            Fate::Overwritten { writer: None, by } => format!(
                "{place} held that value at entry, and {} overwrote it",
                name(by)
            ),
            Fate::Late { writer } => format!(
                "{} writes that value to {place} only afterwards; {actual_writer}",
                name(writer)
            ),
            Fate::Elsewhere {
                writer: Some(writer),
                place: other,
            } => {
                format!(
                    "{} wrote that value to {other} and not to {place}; {actual_writer}",
                    name(writer)
                )
            }
            Fate::Elsewhere {
                writer: None,
                place: other,
            } => format!("that value came in {other}; {actual_writer}"),
            Fate::Missing => format!("no instruction had computed that value; {actual_writer}"),
        });
        if user != link.reader {
            story.push(format!("the wrong value is then used by {}", name(user)));
        }
        story
    }
}
