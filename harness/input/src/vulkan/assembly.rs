//! Gathers the objects of one pipeline, each after those that it refers to.

use serde_json::Value;
use shadersim_backend::{Ending, Need, Object, ObjectKind, Pipeline, Structures};

use super::encode::{Surroundings, encode};
use super::schema;

const SHADER_MODULE: u32 = 16;

/// A pipeline that is being made. A handle in its JSON is the index of an earlier object, or else
/// null by the string `0`.
#[derive(Default)]
pub struct Assembly(pub Pipeline);

impl Assembly {
    /// Adds an object whose create-info is laid out, and returns its index.
    pub fn push(&mut self, kind: ObjectKind, info: Structures) -> usize {
        self.0.objects.push(Object { kind, info });
        self.0.objects.len() - 1
    }

    /// The same from its JSON.
    pub fn add(&mut self, kind: ObjectKind, json: &Value) -> Result<usize, Ending> {
        let info = lay_out(kind, json, self)?;
        Ok(self.push(kind, info))
    }

    /// The same for a module of SPIR-V.
    pub fn add_module(&mut self, words: &[u32]) -> usize {
        let code = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let mut info = Structures::default();
        info.begin(SHADER_MODULE, 40);
        info.put(24, &(code.len() as u64).to_le_bytes());
        info.point_to_bytes(32, &code);
        self.push(ObjectKind::ShaderModule, info)
    }
}

impl Surroundings for Assembly {
    fn object(&mut self, _: ObjectKind, handle: &Value) -> Result<Option<usize>, Ending> {
        Ok(handle.as_u64().map(|index| index as usize))
    }

    fn need(&mut self, need: Need) {
        if let Err(place) = self.0.needs.binary_search(&need) {
            self.0.needs.insert(place, need);
        }
    }
}

/// The create-info of an object of any kind but a module.
pub fn lay_out(
    kind: ObjectKind,
    json: &Value,
    surroundings: &mut dyn Surroundings,
) -> Result<Structures, Ending> {
    encode(schema::named(&format!("{kind:?}")), json, surroundings)
}
