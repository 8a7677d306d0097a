//! The fixed-function state that shaders can read, and the values of the `gl_` uniforms that follow from it.
//!
//! No command changes the model-view or texture matrices, the materials or the fog, so those have GL's defaults.

use super::{Colour, LightParameter};

type Vector = [f32; 4];
/// By column.
type Matrix = [Vector; 4];

const IDENTITY: Matrix = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
const BLACK: Colour = [0.0, 0.0, 0.0, 1.0];
const AMBIENT: Colour = [0.2, 0.2, 0.2, 1.0];
const DIFFUSE: Colour = [0.8, 0.8, 0.8, 1.0];

/// The number of lights, of clip planes and of texture coordinates.
pub(super) const UNITS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FixedFunction {
    pub projection: Matrix,
    inverse_projection: Matrix,
    pub clip_planes: [Vector; UNITS],
    pub colour: Colour,
    pub texture_coordinates: [Vector; UNITS],
    /// By [`LightParameter`].
    pub lights: [[Vector; 4]; UNITS],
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
        }
    }
}

impl FixedFunction {
    pub fn set_ortho(&mut self, [left, right, bottom, top]: [f32; 4]) {
        let (x, y) = (2.0 / (right - left), 2.0 / (top - bottom));
        let (u, v) = (-(right + left) / (right - left), -(top + bottom) / (top - bottom));
        let matrix = |x, y, u, v| [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [u, v, 0.0, 1.0]];
        self.projection = matrix(x, y, u, v);
        self.inverse_projection = matrix(1.0 / x, 1.0 / y, -u / x, -v / y);
    }

    pub fn set_frustum(&mut self, [left, right, bottom, top, near, far]: [f32; 6]) {
        let (x, y) = (2.0 * near / (right - left), 2.0 * near / (top - bottom));
        let (u, v) = ((right + left) / (right - left), (top + bottom) / (top - bottom));
        let (z, w) = (-(far + near) / (far - near), -2.0 * far * near / (far - near));
        self.projection = [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [u, v, z, -1.0], [0.0, 0.0, w, 0.0]];
        self.inverse_projection =
            [[1.0 / x, 0.0, 0.0, 0.0], [0.0, 1.0 / y, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0 / w], [u / x, v / y, -1.0, z / w]];
    }

    /// A clip plane as a plane in clip space.
    pub fn projected_clip_plane(&self, index: usize) -> Vector {
        self.inverse_projection.map(|column| (0..4).map(|row| column[row] * self.clip_planes[index][row]).sum())
    }

    /// The value of an attribute that no array feeds.
    pub fn current_attribute(&self, name: &str) -> Vector {
        let unit = name.strip_prefix("gl_MultiTexCoord").and_then(|unit| unit.parse::<usize>().ok());
        match name {
            "gl_Color" => self.colour,
            "gl_Normal" => [0.0, 0.0, 1.0, 1.0],
            _ => unit.and_then(|unit| self.texture_coordinates.get(unit).copied()).unwrap_or(BLACK),
        }
    }

    /// Slot `slot` of the built-in uniform that GL calls `name`.
    pub fn uniform(&self, name: &str, slot: usize) -> Vector {
        let (variable, member) = name.split_once('.').unwrap_or((name, ""));
        let (variable, index) = variable.split_once('[').unwrap_or((variable, ""));
        let light = &self.lights[index.trim_end_matches(']').parse::<usize>().unwrap_or(0) % UNITS];
        if let Some((matrix, form)) = variable.split_once("Matrix") {
            let matrix = match (matrix.ends_with("Projection"), form.starts_with("Inverse")) {
                (false, _) => IDENTITY,
                (true, false) => self.projection,
                (true, true) => self.inverse_projection,
            };
            return if form.ends_with("Transpose") { matrix.map(|column| column[slot % 4]) } else { matrix[slot % 4] };
        }
        let lit = |material: Colour, parameter: LightParameter| {
            let colour = light[parameter as usize];
            [material[0] * colour[0], material[1] * colour[1], material[2] * colour[2], material[3]]
        };
        match (variable.trim_start_matches("gl_").trim_start_matches("Front").trim_start_matches("Back"), member) {
            ("ClipPlane", _) => self.clip_planes[slot % UNITS],
            ("EyePlaneS" | "ObjectPlaneS", _) => IDENTITY[0],
            ("EyePlaneT" | "ObjectPlaneT", _) => IDENTITY[1],
            ("NormalScale", _) | ("DepthRange", "far" | "diff") | ("Fog", "density" | "end" | "scale") => [1.0; 4],
            ("Material" | "LightModel", "ambient") => AMBIENT,
            ("Material", "diffuse") => DIFFUSE,
            ("Material", "emission" | "specular") => BLACK,
            ("LightModelProduct", _) => [0.2 * 0.2, 0.2 * 0.2, 0.2 * 0.2, 1.0],
            ("LightProduct", "ambient") => lit(AMBIENT, LightParameter::Ambient),
            ("LightProduct", "diffuse") => lit(DIFFUSE, LightParameter::Diffuse),
            ("LightProduct", _) => BLACK,
            ("LightSource", _) => light_source(light, member),
            _ => [0.0; 4],
        }
    }
}

fn light_source(light: &[Vector; 4], member: &str) -> Vector {
    let unit = |[x, y, z, _]: Vector| {
        let length = (x * x + y * y + z * z).sqrt().max(f32::MIN_POSITIVE);
        [x / length, y / length, z / length, 1.0]
    };
    match member {
        "ambient" => light[LightParameter::Ambient as usize],
        "diffuse" => light[LightParameter::Diffuse as usize],
        "specular" => light[LightParameter::Specular as usize],
        "position" => light[LightParameter::Position as usize],
        "halfVector" => {
            let [x, y, z, w] = unit(light[LightParameter::Position as usize]);
            unit([x, y, z + 1.0, w])
        }
        "spotDirection" => [0.0, 0.0, -1.0, 0.0],
        "spotCutoff" => [180.0; 4],
        "constantAttenuation" => [1.0; 4],
        _ => [0.0; 4],
    }
}
