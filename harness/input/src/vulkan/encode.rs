//! Lays a create-info out in memory, from Fossilize's JSON of it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use shadersim_backend::{Ending, Need, ObjectKind, Structures};

use super::needs;
use super::schema::{self, Member, NEXT, Structure, Type};

/// What a create-info refers to.
pub trait Surroundings {
    /// The index of the object that a handle stands for, or `None` for the null handle.
    fn object(&mut self, kind: ObjectKind, handle: &Value) -> Result<Option<usize>, Ending>;

    /// Takes note of something that the device must have.
    fn need(&mut self, need: Need);
}

/// A structure or a member that the schema lacks may change the code, and so is unsupported.
pub fn encode(
    structure: &'static Structure,
    json: &Value,
    surroundings: &mut dyn Surroundings,
) -> Result<Structures, Ending> {
    let mut encoder = Encoder {
        out: Structures::default(),
        surroundings,
    };
    let place = encoder.out.reserve(structure.size);
    encoder.structure(structure, json, place)?;
    Ok(encoder.out)
}

struct Encoder<'a> {
    out: Structures,
    surroundings: &'a mut dyn Surroundings,
}

/// Why a member cannot be laid out.
enum Trouble {
    /// It is not this, as its type requires.
    Expected(&'static str),
    Within(Ending),
}

impl From<Ending> for Trouble {
    fn from(ending: Ending) -> Self {
        Self::Within(ending)
    }
}

impl Encoder<'_> {
    fn structure(
        &mut self,
        structure: &'static Structure,
        json: &Value,
        place: usize,
    ) -> Result<(), Ending> {
        let name = structure.name;
        if let (Value::Array(_), [_length, array]) = (json, &structure.members[..]) {
            let whole = Value::from_iter([(array.name, json.clone())]);
            return self.structure(structure, &whole, place);
        }
        let Some(stated) = json.as_object() else {
            return Err(Ending::Unreadable(format!("a {name} is no JSON object")));
        };
        let is_known = |key: &str| {
            structure.members.iter().any(|member| member.name == key)
                || structure.ignored.contains(&key)
                || structure.number.is_some() && matches!(key, "sType" | "pNext")
        };
        if let Some(key) = stated.keys().find(|key| !is_known(key)) {
            return Err(Ending::Unsupported(format!("`{key}` in a {name}")));
        }

        for member in &structure.members {
            match self.member(member, json, place + member.place) {
                Ok(()) => {}
                Err(Trouble::Within(ending)) => return Err(ending),
                Err(Trouble::Expected(what)) => {
                    let why = format!("`{}` of a {name} is not {what}", member.name);
                    return Err(Ending::Unreadable(why));
                }
            }
        }
        for need in needs::of(structure, json)? {
            self.surroundings.need(need);
        }
        if let Some(number) = structure.number {
            self.out.put_word(place, number);
            self.chain(name, &json["pNext"], place)?;
        }
        Ok(())
    }

    fn chain(&mut self, owner: &str, links: &Value, mut last: usize) -> Result<(), Ending> {
        let malformed = || Ending::Unreadable(format!("the pNext chain of a {owner} is malformed"));
        if links.is_null() {
            return Ok(());
        }
        for link in links.as_array().ok_or_else(malformed)? {
            let number = link["sType"].as_u64().ok_or_else(malformed)?;
            let structure = schema::numbered(number).ok_or_else(|| {
                Ending::Unsupported(format!(
                    "the structure with sType {number} in the pNext chain of a {owner}"
                ))
            })?;
            if link.get("pNext").is_some() {
                return Err(malformed());
            }
            let place = self.out.reserve(structure.size);
            self.structure(structure, link, place)?;
            self.out.point(last + NEXT, place);
            last = place;
        }
        Ok(())
    }

    fn member(&mut self, member: &Member, owner: &Value, place: usize) -> Result<(), Trouble> {
        let json = &owner[member.name];
        match &member.kind {
            _ if member.name == "_" => Ok(()),
            Type::Count(_, of) => {
                let length = match &owner[of] {
                    Value::Array(elements) => Some(elements.len()),
                    text @ Value::String(_) => Some(bytes_of(text)?.len()),
                    _ => None,
                };
                if length.is_some_and(|length| json.as_u64() > Some(length as u64)) {
                    return Err(Trouble::Expected("the length of what it counts"));
                }
                self.value(&member.kind, json, place)
            }
            Type::Integer(_) | Type::Float | Type::Text | Type::Handle(_) => {
                self.value(&member.kind, json, place)
            }
            _ if json.is_null() => Ok(()),
            kind => self.value(kind, json, place),
        }
    }

    fn value(&mut self, kind: &Type, json: &Value, place: usize) -> Result<(), Trouble> {
        let array = || json.as_array().ok_or(Trouble::Expected("an array"));
        match kind {
            Type::Integer(size) | Type::Count(size, _) => {
                let bits = integer(json, *size).ok_or(Trouble::Expected("an integer in range"))?;
                self.out.put(place, &bits.to_le_bytes()[..*size]);
            }
            Type::Float => {
                let float = json.as_f64().ok_or(Trouble::Expected("a number"))?;
                self.out.put_word(place, (float as f32).to_bits());
            }
            Type::Text => {
                let text = json.as_str().ok_or(Trouble::Expected("a string"))?;
                self.out.point_to_bytes(place, text.as_bytes());
            }
            Type::Base64 => self.out.point_to_bytes(place, &bytes_of(json)?),
            Type::Handle(_) if json.is_null() => return Err(Trouble::Expected("a hash")),
            Type::Handle(kind) => {
                if let Some(index) = self.surroundings.object(*kind, json)? {
                    self.out.handles.push((place, index));
                }
            }
            Type::Structure(structure) => self.structure(structure, json, place)?,
            Type::InPlace(count, _) if array()?.len() != *count => {
                return Err(Trouble::Expected("an array of the right length"));
            }
            Type::InPlace(_, element) => self.elements(element, array()?, place)?,
            Type::Pointer(target) => self.point_to(target, std::slice::from_ref(json), place)?,
            Type::Array(element) => self.point_to(element, array()?, place)?,
            Type::Length => self.out.put_word(place, array()?.len() as u32),
        }
        Ok(())
    }

    /// The pointer stays null if there are no elements.
    fn point_to(&mut self, kind: &Type, elements: &[Value], place: usize) -> Result<(), Trouble> {
        if elements.is_empty() {
            return Ok(());
        }
        let first = self.out.reserve(kind.size() * elements.len());
        self.out.point(place, first);
        self.elements(kind, elements, first)
    }

    fn elements(&mut self, kind: &Type, elements: &[Value], first: usize) -> Result<(), Trouble> {
        for (index, element) in elements.iter().enumerate() {
            self.value(kind, element, first + index * kind.size())?;
        }
        Ok(())
    }
}

/// Fossilize writes some members with a sign, and some without.
fn integer(json: &Value, size: usize) -> Option<u64> {
    let number = json.as_number()?.as_i128()?;
    let limit = 1i128 << (8 * size);
    (-limit / 2..limit)
        .contains(&number)
        .then_some(number as u64)
}

fn bytes_of(json: &Value) -> Result<Vec<u8>, Trouble> {
    let bytes = json.as_str().map(|text| BASE64_STANDARD.decode(text));
    bytes
        .and_then(Result::ok)
        .ok_or(Trouble::Expected("in base64"))
}
