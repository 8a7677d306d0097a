//! The bit layouts of `isa/pp/encoding.toml`, and access to their fields by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::pp::Slot;

/// A named run of bits.
struct Field {
    name: String,
    low: u32,
    width: u32,
}

/// One layout of a slot.
#[derive(Default)]
pub struct Form {
    name: String,
    size: u32,
    /// Name, lowest bit and width.
    fields: Vec<Field>,
    /// The bits that tell this form from the slot's others.
    selector: u128,
    reserved: u128,
    /// The value of every bit outside the fields.
    blank: u128,
}

static FORMS: LazyLock<BTreeMap<Slot, Vec<Form>>> = LazyLock::new(|| {
    let table: BTreeMap<Slot, BTreeMap<String, Vec<String>>> =
        toml::from_str(include_str!("../../../isa/pp/encoding.toml"))
            .expect("the encoding table is well formed");
    let parse = |(name, runs): (String, Vec<String>)| {
        Form::parse(name, &runs).expect("a form lists each bit in turn")
    };
    table
        .into_iter()
        .map(|(slot, forms)| (slot, forms.into_iter().map(parse).collect()))
        .collect()
});

/// `width` one bits.
pub fn ones(width: u32) -> u128 {
    (1 << width) - 1
}

/// How many bits a slot takes. Padding has no fixed size and counts as none.
pub fn size(slot: Slot) -> u32 {
    forms(slot).first().map_or(0, |form| form.size)
}

fn forms(slot: Slot) -> &'static [Form] {
    FORMS.get(&slot).map_or(&[], Vec::as_slice)
}

impl Form {
    fn parse(name: String, runs: &[String]) -> Option<Self> {
        let mut form = Self {
            name,
            ..Self::default()
        };
        for run in runs {
            let mut words = run.split_whitespace();
            let range = words.next()?;
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let low = low.parse().ok().filter(|&low| low == form.size)?;
            form.size = high.parse::<u32>().ok()? + 1;
            let width = form.size - low;
            let role = words.next()?;
            match role {
                "=" => form.selector |= ones(width) << low,
                "reserved" => form.reserved |= ones(width) << low,
                "ignored" => {}
                field => {
                    form.fields.push(Field {
                        name: field.to_owned(),
                        low,
                        width,
                    });
                    continue;
                }
            }
            let value = words.next()?;
            let value = value
                .strip_prefix("0x")
                .map_or_else(|| value.parse(), |hex| u128::from_str_radix(hex, 16));
            form.blank |= value.ok()? << low;
        }
        Some(form)
    }
}

/// The bits of a slot, seen through one of its forms.
#[derive(Clone, Copy)]
pub struct Fields {
    form: &'static Form,
    /// All the slot's bits.
    pub bits: u128,
}

impl Fields {
    /// A form with all its fields zero.
    pub fn blank(slot: Slot, name: &str) -> Self {
        let form = forms(slot)
            .iter()
            .find(|form| form.name == name)
            .expect("the code names forms of the table");
        Self {
            form,
            bits: form.blank,
        }
    }

    /// The form that these bits select, if any does.
    pub fn recognise(slot: Slot, bits: u128) -> Option<Self> {
        forms(slot)
            .iter()
            .find(|form| (bits ^ form.blank) & form.selector == 0)
            .map(|form| Self { form, bits })
    }

    /// The name of the form.
    pub fn form(self) -> &'static str {
        &self.form.name
    }

    /// The reserved bits that do not have their usual value.
    pub fn disturbed_bits(self) -> u128 {
        (self.bits ^ self.form.blank) & self.form.reserved
    }

    fn locate(self, name: &str) -> Option<(u32, u32)> {
        self.form
            .fields
            .iter()
            .find(|field| field.name == name)
            .map(|field| (field.low, field.width))
    }

    /// Whether the form has this field.
    pub fn has(self, name: &str) -> bool {
        self.locate(name).is_some()
    }

    /// A field's value, or zero if the form lacks the field.
    pub fn get(self, name: &str) -> u32 {
        self.locate(name)
            .map_or(0, |(low, width)| (self.bits >> low & ones(width)) as u32)
    }

    /// A field of at most eight bits.
    pub fn byte(self, name: &str) -> u8 {
        self.get(name) as u8
    }

    /// A one-bit field.
    pub fn flag(self, name: &str) -> bool {
        self.get(name) != 0
    }

    /// A two's-complement field.
    pub fn signed(self, name: &str) -> i32 {
        self.locate(name).map_or(0, |(_, width)| {
            (self.get(name) << (32 - width)) as i32 >> (32 - width)
        })
    }

    /// Sets a field, if the form has it, to the low bits of a value.
    pub fn with(mut self, name: &str, value: impl Into<i64>) -> Self {
        if let Some((low, width)) = self.locate(name) {
            self.bits =
                self.bits & !(ones(width) << low) | (value.into() as u128 & ones(width)) << low;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_have_the_sizes_that_lima_packs() {
        for (slot, bits) in Slot::OPTIONAL
            .into_iter()
            .zip([34, 62, 41, 43, 30, 44, 31, 30, 41, 73, 64, 64])
        {
            assert!(
                !forms(slot).is_empty() && forms(slot).iter().all(|form| form.size == bits),
                "{slot:?}"
            );
        }
    }

    #[test]
    fn no_bits_select_two_forms() {
        for forms in FORMS.values() {
            for (index, a) in forms.iter().enumerate() {
                for b in &forms[..index] {
                    assert_ne!(
                        (a.blank ^ b.blank) & a.selector & b.selector,
                        0,
                        "{} and {}",
                        a.name,
                        b.name
                    );
                }
            }
        }
    }
}
