//! A [`BoundShader`] as plain data, so that it can be kept in a cache: its machine code and its
//! state, without the lines of any text that it was read from.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{BoundShader, Gpu, Stage, ir3, pp};

#[derive(Default, Serialize, Deserialize)]
struct State {
    stage: Option<Stage>,
    early_preamble: bool,
    directives: ir3::Directives,
    logged_counters: Vec<(String, u64)>,
    interface: pp::Interface,
}

#[derive(Serialize, Deserialize)]
struct Data {
    gpu: Gpu,
    code: Vec<u8>,
    state: State,
}

impl Serialize for BoundShader {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let state = match self {
            Self::Ir3(shader) => State {
                stage: shader.stage,
                early_preamble: shader.early_preamble,
                directives: shader.directives.clone(),
                logged_counters: shader.logged_counters.clone(),
                ..State::default()
            },
            Self::Pp(shader) => State {
                interface: shader.interface.clone(),
                ..State::default()
            },
        };
        let code = self.encode().map_err(ser::Error::custom)?;
        Data {
            gpu: self.gpu(),
            code,
            state,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for BoundShader {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Data { gpu, code, state } = Data::deserialize(deserializer)?;
        let mut bound = Self::decode(gpu, &code).map_err(de::Error::custom)?;
        match &mut bound {
            Self::Ir3(shader) => {
                shader.stage = state.stage;
                shader.early_preamble = state.early_preamble;
                shader.directives = state.directives;
                shader.logged_counters = state.logged_counters;
            }
            Self::Pp(shader) => shader.interface = state.interface,
        }
        Ok(bound)
    }
}
