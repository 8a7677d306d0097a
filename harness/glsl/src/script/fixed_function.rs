//! The fixed-function state that shaders can read, and the values of the `gl_` uniforms that follow
//! from it.
//!
//! A piece of state has the name of the uniform that shows it, such as `gl_FrontMaterial.diffuse`.
//! Other uniforms, such as `gl_NormalMatrix`, are computed from several pieces.

use std::collections::BTreeMap;

use super::matrix::{IDENTITY, Matrix, inverse, product, transposed};
use super::{Colour, LightParameter};
use crate::error::{Error, Result};
use crate::program::Uniform;

type Vector = [f32; 4];

const BLACK: Colour = [0.0, 0.0, 0.0, 1.0];
const AMBIENT: Colour = [0.2, 0.2, 0.2, 1.0];
const DIFFUSE: Colour = [0.8, 0.8, 0.8, 1.0];
const MODEL_VIEW: &str = "gl_ModelViewMatrix";
const PROJECTION: &str = "gl_ProjectionMatrix";

/// The number of lights, of clip planes and of texture coordinates.
pub(super) const UNITS: usize = 8;

/// The parts of a name such as `gl_LightSource[1].position`.
#[derive(Clone, Copy)]
pub struct StateName<'a> {
    /// Without its `gl_`.
    pub variable: &'a str,
    /// 0 if it has no subscript.
    pub index: u32,
    /// Empty if it has none.
    pub member: &'a str,
}

impl<'a> StateName<'a> {
    /// Splits a name.
    pub fn of(name: &'a str) -> Self {
        let (variable, member) = name.split_once('.').unwrap_or((name, ""));
        let (variable, index) = variable.split_once('[').unwrap_or((variable, ""));
        Self {
            variable: variable.trim_start_matches("gl_"),
            index: index.trim_end_matches(']').parse().unwrap_or(0),
            member,
        }
    }

    /// `Front` or `Back`, for the variables that have one of each.
    fn side(self) -> &'static str {
        if self.variable.starts_with("Back") {
            "Back"
        } else {
            "Front"
        }
    }

    fn without_side(self) -> &'a str {
        self.variable.trim_start_matches(self.side())
    }
}

/// The values with which GL starts a piece of state, if `state` can set it.
pub fn default_state(name: &str) -> Option<Vec<f32>> {
    let parts = Some(StateName::of(name)).filter(|parts| (parts.index as usize) < UNITS)?;
    Some(match (parts.without_side(), parts.member) {
        ("ModelViewMatrix" | "ProjectionMatrix" | "TextureMatrix", "") => IDENTITY.concat(),
        ("EyePlaneS" | "ObjectPlaneS", "") => IDENTITY[0].into(),
        ("EyePlaneT" | "ObjectPlaneT", "") => IDENTITY[1].into(),
        ("EyePlaneR" | "EyePlaneQ" | "ObjectPlaneR" | "ObjectPlaneQ" | "TextureEnvColor", "")
        | ("Fog", "color") => {
            vec![0.0; 4]
        }
        ("Material" | "LightModel", "ambient") => AMBIENT.into(),
        ("Material", "diffuse") => DIFFUSE.into(),
        ("Material", "emission" | "specular") => BLACK.into(),
        ("LightSource", "spotDirection") => vec![0.0, 0.0, -1.0],
        ("LightSource", "spotCutoff") => vec![180.0],
        ("LightSource", "constantAttenuation") | ("Fog", "density" | "end") => vec![1.0],
        ("LightSource", "spotExponent" | "linearAttenuation" | "quadraticAttenuation") => vec![0.0],
        ("Material", "shininess") | ("Fog", "start") => vec![0.0],
        _ => return None,
    })
}

/// The pieces of state that `state` can set and that a built-in uniform follows from.
pub fn state_behind(uniform: &Uniform) -> Vec<String> {
    let name = StateName::of(&uniform.name);
    let material = |member: &str| format!("gl_{}Material.{member}", name.side());
    let elements = |variable: &str| {
        (0..UNITS)
            .map(|unit| format!("gl_{variable}[{unit}]"))
            .collect()
    };
    let names = match (
        name.without_side()
            .split("Matrix")
            .next()
            .unwrap_or_default(),
        name.member,
    ) {
        ("ModelView" | "Normal", _) => vec![MODEL_VIEW.to_owned()],
        ("Projection", _) => vec![PROJECTION.to_owned()],
        ("ModelViewProjection", _) => vec![MODEL_VIEW.to_owned(), PROJECTION.to_owned()],
        ("Texture", _) => elements("TextureMatrix"),
        ("LightModelProduct", _) => {
            vec![
                material("emission"),
                material("ambient"),
                material("diffuse"),
                "gl_LightModel.ambient".into(),
            ]
        }
        ("LightProduct", member) => vec![material(member)],
        ("LightSource", "spotCosCutoff") => vec![uniform.name.replace("CosCutoff", "Cutoff")],
        ("Fog", "scale") => vec!["gl_Fog.start".to_owned(), "gl_Fog.end".to_owned()],
        (variable, _) if uniform.array_length.is_some() => elements(variable),
        _ => vec![uniform.name.clone()],
    };
    names
        .into_iter()
        .filter(|name| default_state(name).is_some())
        .collect()
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FixedFunction {
    pub projection: Matrix,
    inverse_projection: Matrix,
    pub clip_planes: [Vector; UNITS],
    pub colour: Colour,
    pub texture_coordinates: [Vector; UNITS],
    /// By [`LightParameter`].
    pub lights: [[Vector; 4]; UNITS],
    /// What `state` has set.
    given: BTreeMap<String, Vec<f32>>,
}

impl Default for FixedFunction {
    fn default() -> Self {
        let light = |colour| [BLACK, colour, colour, [0.0, 0.0, 1.0, 0.0]];
        Self {
            projection: IDENTITY,
            inverse_projection: IDENTITY,
            clip_planes: [[0.0; 4]; UNITS],
            colour: [1.0; 4],
            texture_coordinates: [BLACK; UNITS],
            lights: std::array::from_fn(|index| light(if index == 0 { [1.0; 4] } else { BLACK })),
            given: BTreeMap::new(),
        }
    }
}

impl FixedFunction {
    pub fn set_ortho(&mut self, [left, right, bottom, top]: [f32; 4]) {
        let x = 2.0 / (right - left);
        let y = 2.0 / (top - bottom);
        let u = -(right + left) / (right - left);
        let v = -(top + bottom) / (top - bottom);
        let matrix = |x, y, u, v| {
            [
                [x, 0.0, 0.0, 0.0],
                [0.0, y, 0.0, 0.0],
                [0.0, 0.0, -1.0, 0.0],
                [u, v, 0.0, 1.0],
            ]
        };
        self.projection = matrix(x, y, u, v);
        self.inverse_projection = matrix(1.0 / x, 1.0 / y, -u / x, -v / y);
    }

    pub fn set_frustum(&mut self, [left, right, bottom, top, near, far]: [f32; 6]) {
        let x = 2.0 * near / (right - left);
        let y = 2.0 * near / (top - bottom);
        let u = (right + left) / (right - left);
        let v = (top + bottom) / (top - bottom);
        let z = -(far + near) / (far - near);
        let w = -2.0 * far * near / (far - near);
        self.projection = [
            [x, 0.0, 0.0, 0.0],
            [0.0, y, 0.0, 0.0],
            [u, v, z, -1.0],
            [0.0, 0.0, w, 0.0],
        ];
        self.inverse_projection = [
            [1.0 / x, 0.0, 0.0, 0.0],
            [0.0, 1.0 / y, 0.0, 0.0],
            [0.0, 0.0, 0.0, 1.0 / w],
            [u / x, v / y, -1.0, z / w],
        ];
    }

    /// Follows a `state` command.
    pub fn set(&mut self, name: &str, values: &[f32]) -> Result<()> {
        let count = default_state(name)
            .ok_or_else(|| Error::unsupported(format!("the state `{name}`")))?
            .len();
        if values.len() != count {
            return Err(Error::invalid(format!(
                "the state `{name}` takes {count} numbers"
            )));
        }
        if name.contains("EyePlane") || name.ends_with("spotDirection") {
            self.check_eye_space()?;
        }
        self.given.insert(name.to_owned(), values.to_vec());
        if name == PROJECTION {
            self.projection = self.matrix(PROJECTION);
            self.inverse_projection = inverse(self.projection);
        }
        Ok(())
    }

    /// GL moves a plane or a light by the model-view matrix of the moment, which is followed only
    /// for the identity.
    pub fn check_eye_space(&self) -> Result<()> {
        if self.given.contains_key(MODEL_VIEW) {
            Err(Error::unsupported(
                "setting a plane or a light after the model-view matrix",
            ))
        } else {
            Ok(())
        }
    }

    /// The values of a piece of state, padded with zeros.
    fn state<const N: usize>(&self, name: &str) -> [f32; N] {
        let values = self
            .given
            .get(name)
            .cloned()
            .or_else(|| default_state(name))
            .unwrap_or_default();
        std::array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
    }

    fn matrix(&self, name: &str) -> Matrix {
        let values: [f32; 16] = self.state(name);
        std::array::from_fn(|column| std::array::from_fn(|row| values[4 * column + row]))
    }

    /// A clip plane as a plane in clip space.
    pub fn projected_clip_plane(&self, index: usize) -> Vector {
        self.inverse_projection.map(|column| {
            (0..4)
                .map(|row| column[row] * self.clip_planes[index][row])
                .sum()
        })
    }

    /// The value of an attribute that no array feeds.
    pub fn current_attribute(&self, name: &str) -> Vector {
        let unit = name
            .strip_prefix("gl_MultiTexCoord")
            .and_then(|unit| unit.parse::<usize>().ok());
        match name {
            "gl_Color" => self.colour,
            "gl_Normal" => [0.0, 0.0, 1.0, 1.0],
            _ => unit
                .and_then(|unit| self.texture_coordinates.get(unit).copied())
                .unwrap_or(BLACK),
        }
    }

    /// Whether a driver computes a built-in uniform, with roundings of its own.
    pub fn is_computed(&self, name: &str) -> bool {
        let marks = [
            "Inverse",
            "NormalMatrix",
            "Product",
            ".scale",
            "spotCosCutoff",
        ];
        name.ends_with("halfVector")
            || !self.given.is_empty() && marks.iter().any(|mark| name.contains(mark))
    }

    /// Slot `slot` of the built-in uniform that GL calls `name`.
    pub fn uniform(&self, name: &str, slot: usize) -> Vector {
        let parts = StateName::of(name);
        if let Some((kind, form)) = parts.variable.split_once("Matrix") {
            return self.uniform_matrix(kind, form, slot / 4)[slot % 4];
        }
        let light = &self.lights[parts.index as usize % UNITS];
        let material =
            |member: &str| self.state::<4>(&format!("gl_{}Material.{member}", parts.side()));
        let lit = |own: Colour, light: Colour| {
            [
                own[0] * light[0],
                own[1] * light[1],
                own[2] * light[2],
                own[3],
            ]
        };
        match (parts.without_side(), parts.member) {
            ("ClipPlane", _) => self.clip_planes[slot % UNITS],
            ("NormalScale", _) | ("DepthRange", "far" | "diff") => [1.0; 4],
            ("Fog", "scale") => {
                [(self.state::<1>("gl_Fog.end")[0] - self.state::<1>("gl_Fog.start")[0]).recip(); 4]
            }
            ("LightModelProduct", _) => {
                let ambient = lit(material("ambient"), self.state("gl_LightModel.ambient"));
                let [red, green, blue] =
                    [0, 1, 2].map(|channel| ambient[channel] + material("emission")[channel]);
                [red, green, blue, material("diffuse")[3]]
            }
            ("LightProduct", member) => lit(
                material(member),
                light_vector(light, member).unwrap_or_default(),
            ),
            ("LightSource", "spotCosCutoff") => {
                let [degrees] = self.state(&name.replace("CosCutoff", "Cutoff"));
                [libm::cosf(degrees.to_radians()).max(0.0); 4]
            }
            ("LightSource", member) => {
                light_vector(light, member).unwrap_or_else(|| self.state(name))
            }
            (_, "") => self.state(&format!("{name}[{slot}]")),
            _ => self.state(name),
        }
    }

    /// `form` is what follows `Matrix` in its name.
    fn uniform_matrix(&self, kind: &str, form: &str, unit: usize) -> Matrix {
        let model_view = self.matrix(MODEL_VIEW);
        let matrix = match (kind, form.starts_with("Inverse")) {
            ("Normal", _) => transposed(inverse(model_view)),
            ("ModelView", false) => model_view,
            ("ModelView", true) => inverse(model_view),
            ("Projection", false) => self.projection,
            ("Projection", true) => self.inverse_projection,
            ("ModelViewProjection", false) => product(self.projection, model_view),
            ("ModelViewProjection", true) => product(inverse(model_view), self.inverse_projection),
            (_, false) => self.matrix(&format!("gl_TextureMatrix[{unit}]")),
            (_, true) => inverse(self.matrix(&format!("gl_TextureMatrix[{unit}]"))),
        };
        if form.ends_with("Transpose") {
            transposed(matrix)
        } else {
            matrix
        }
    }
}

/// A member of a light that follows from the `light` command.
fn light_vector(light: &[Vector; 4], member: &str) -> Option<Vector> {
    let unit = |[x, y, z, _]: Vector| {
        let length = (x * x + y * y + z * z).sqrt().max(f32::MIN_POSITIVE);
        [x / length, y / length, z / length, 1.0]
    };
    Some(match member {
        "ambient" => light[LightParameter::Ambient as usize],
        "diffuse" => light[LightParameter::Diffuse as usize],
        "specular" => light[LightParameter::Specular as usize],
        "position" => light[LightParameter::Position as usize],
        "halfVector" => {
            let [x, y, z, w] = unit(light[LightParameter::Position as usize]);
            unit([x, y, z + 1.0, w])
        }
        _ => return None,
    })
}
