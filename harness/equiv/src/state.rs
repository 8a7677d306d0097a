//! What each place holds.
//!
//! A [`Place`] is 32 bits of storage, or something that only the prover keeps, such as the history
//! of a memory. A state is copied at every branch, so copies share their pages.

use std::rc::Rc;

use shadersim::ir3::semantics::cell::Part;

use crate::term::{Op, Term, Terms};

const PAGE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u32);

impl Place {
    /// Whether the lane's results count.
    pub const ALIVE: Self = Self(0);
    /// Whether `(eq)` has ended the helper lanes.
    pub const HELPERS_ENDED: Self = Self(1);
    /// All that the lane has done to buffers and images, in order.
    pub const GLOBAL_MEMORY: Self = Self(2);
    /// The same for its workgroup's memory.
    pub const LOCAL_MEMORY: Self = Self(3);
    pub const MEMORIES: [Self; 2] = [Self::GLOBAL_MEMORY, Self::LOCAL_MEMORY];

    const FIRST_OF_WAVE: u32 = 4;
    const FIRST_OF_LANE: u32 = 64;

    /// One that the whole wave has only once.
    pub fn of_wave(number: u8) -> Self {
        debug_assert!(Self::FIRST_OF_WAVE + u32::from(number) < Self::FIRST_OF_LANE);
        Self(Self::FIRST_OF_WAVE + u32::from(number))
    }

    /// One that each lane has.
    pub fn of_lane(number: u32) -> Self {
        Self(Self::FIRST_OF_LANE + number)
    }

    pub fn is_of_wave(self) -> bool {
        (Self::FIRST_OF_WAVE..Self::FIRST_OF_LANE).contains(&self.0)
    }

    pub fn part(self, part: Part) -> Slot {
        Slot { place: self, part }
    }

    pub fn whole(self) -> Slot {
        self.part(Part::Full)
    }
}

/// A place, or one half of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub place: Place,
    pub part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Whole(Term),
    Halves([Term; 2]),
}

const UNWRITTEN: Content = Content::Whole(Term::UNDEFINED);

#[derive(Clone, Default)]
pub struct State {
    pages: Vec<Option<Rc<[Content; PAGE]>>>,
    /// The places that may hold a choice which is not sealed.
    open: Vec<Place>,
}

impl State {
    /// Nothing is written yet, and the lane is alive.
    pub fn at_entry(terms: &mut Terms) -> Self {
        let mut state = Self::default();
        state.set(Place::ALIVE, Content::Whole(Term::TRUE));
        state.set(Place::HELPERS_ENDED, Content::Whole(Term::FALSE));
        for memory in Place::MEMORIES {
            let number = terms.bits(memory.0);
            let history = terms.make(Op::Tuple, &[number]);
            state.set(memory, Content::Whole(history));
        }
        state
    }

    /// The work of a copy.
    pub fn weight(&self) -> usize {
        1 + (self.pages.len() + self.open.len()) / 8
    }

    fn page(&self, number: usize) -> Option<&Rc<[Content; PAGE]>> {
        self.pages.get(number)?.as_ref()
    }

    fn get(&self, place: Place) -> Content {
        let index = place.0 as usize;
        self.page(index / PAGE)
            .map_or(UNWRITTEN, |page| page[index % PAGE])
    }

    fn set(&mut self, place: Place, content: Content) {
        let index = place.0 as usize;
        if self.pages.len() <= index / PAGE {
            self.pages.resize(index / PAGE + 1, None);
        }
        let page = self.pages[index / PAGE].get_or_insert_with(|| Rc::new([UNWRITTEN; PAGE]));
        Rc::make_mut(page)[index % PAGE] = content;
    }

    /// Whether a place was last written half by half.
    pub fn is_split(&self, place: Place) -> bool {
        matches!(self.get(place), Content::Halves(_))
    }

    pub fn read(&self, terms: &mut Terms, slot: Slot) -> Term {
        match (self.get(slot.place), slot.part) {
            (Content::Whole(value), Part::Full) => value,
            (Content::Whole(value), Part::Low) => terms.low(value),
            (Content::Whole(value), Part::High) => terms.high(value),
            (Content::Halves([low, high]), Part::Full) => terms.pack(low, high),
            (Content::Halves([low, _]), Part::Low) => low,
            (Content::Halves([_, high]), Part::High) => high,
        }
    }

    /// A half keeps the low bits of the value.
    pub fn write(&mut self, terms: &mut Terms, slot: Slot, value: Term) {
        let place = slot.place;
        let halves = match slot.part {
            Part::Full => terms.parts(value, Op::Pack),
            Part::Low => Some([terms.low(value), self.read(terms, place.part(Part::High))]),
            Part::High => Some([self.read(terms, place.part(Part::Low)), terms.low(value)]),
        };
        let content = match halves {
            Some([low, high]) => terms
                .reunited(low, high)
                .map_or(Content::Halves([low, high]), Content::Whole),
            None => Content::Whole(value),
        };
        let is_open = match content {
            Content::Whole(value) => terms.is_open(value),
            Content::Halves(halves) => halves.iter().any(|&half| terms.is_open(half)),
        };
        if is_open {
            self.open.push(place);
        }
        self.set(place, content);
    }

    /// Seals every choice.
    pub fn seal(&mut self, terms: &mut Terms) {
        for place in std::mem::take(&mut self.open) {
            let content = match self.get(place) {
                Content::Whole(value) => Content::Whole(terms.sealed(value)),
                Content::Halves(halves) => Content::Halves(halves.map(|half| terms.sealed(half))),
            };
            self.set(place, content);
        }
    }

    /// The places that hold something else in another state.
    pub fn differing_places(&self, terms: &mut Terms, other: &Self) -> Vec<Place> {
        let mut places = Vec::new();
        terms.spend(self.weight());
        for number in 0..self.pages.len().max(other.pages.len()) {
            if self.page(number).map(Rc::as_ptr) == other.page(number).map(Rc::as_ptr) {
                continue;
            }
            terms.spend(1);
            let all = (number * PAGE..(number + 1) * PAGE).map(|index| Place(index as u32));
            places.extend(all.filter(|&place| self.get(place) != other.get(place)));
        }
        places
    }

    /// The same, by halves where either state has halves.
    pub fn differing_slots(&self, terms: &mut Terms, other: &Self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for place in self.differing_places(terms, other) {
            if !self.is_split(place) && !other.is_split(place) {
                slots.push(place.whole());
                continue;
            }
            for half in [Part::Low, Part::High].map(|part| place.part(part)) {
                if self.read(terms, half) != other.read(terms, half) {
                    slots.push(half);
                }
            }
        }
        slots
    }
}
