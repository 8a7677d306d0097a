use super::cube::Face;
use super::*;
use crate::machine::format::Numeric;
use crate::machine::surface::Layout;
use crate::machine::{Buffer, Compare};

const BORDER: f32 = -1.0;

/// A square float texture whose texels hold 1000 x level + 100 x layer + 10 x row + column.
fn numbered(dimensions: Dimensions, side: u32, layers: u32) -> (Memory, Texture) {
    let mut memory = Memory::private().unwrap();
    memory.set_buffers(&[Buffer {
        address: 0,
        size: 0x10000,
    }]);
    let mut levels = Vec::new();
    for index in 0..=side.ilog2() {
        let address = u64::from(index) * 0x1000;
        let side = side >> index;
        let format = Format::new([32, 0, 0, 0], Numeric::Float);
        let surface = Surface {
            address,
            width: side,
            height: side,
            pitch: 32,
            layout: Layout::Linear,
            format,
        };
        let level = Level {
            surface,
            layers,
            layer_pitch: 0x100,
        };
        for [x, y, layer] in
            (0..side * side * layers).map(|n| [n % side, n / side % side, n / side / side])
        {
            let value = (1000 * index + 100 * layer + 10 * y + x) as f32;
            memory
                .write_u32(
                    level.address_of([x, y, layer].map(|n| n as i32)).unwrap(),
                    value.to_bits(),
                )
                .unwrap();
        }
        levels.push(level);
    }
    (
        memory,
        Texture {
            dimensions,
            levels,
            swizzle: Select::IDENTITY,
        },
    )
}

fn linear() -> Sampler {
    Sampler {
        magnify: Filter::Linear,
        minify: Filter::Linear,
        ..Sampler::default()
    }
}

fn at(coordinates: [f32; 3]) -> Lookup {
    Lookup {
        coordinates,
        ..Lookup::default()
    }
}

fn red((memory, texture): &(Memory, Texture), sampler: Sampler, lookup: Lookup) -> f32 {
    f32::from_bits(texture.sample(memory, &sampler, &lookup).unwrap()[0])
}

#[test]
fn each_wrap_mode_continues_the_row_in_its_own_way() {
    let texture = numbered(Dimensions::D1, 4, 1);
    let cases = [
        (Wrap::Repeat, [2.0, 3.0, 0.0, 1.0]),
        (Wrap::MirroredRepeat, [1.0, 0.0, 3.0, 2.0]),
        (Wrap::ClampToEdge, [0.0, 0.0, 3.0, 3.0]),
        (Wrap::Clamp, [0.0, 0.0, 3.0, 3.0]),
        (Wrap::ClampToBorder, [BORDER; 4]),
        (Wrap::MirrorClampToEdge, [1.0, 0.0, 3.0, 3.0]),
        (Wrap::MirrorClampToBorder, [1.0, 0.0, BORDER, BORDER]),
    ];
    for (wrap, expected) in cases {
        let sampler = Sampler {
            wrap: [wrap; 3],
            border: [BORDER.to_bits(); 4],
            normalized: false,
            ..Sampler::default()
        };
        assert_eq!(
            [-1.5, -0.5, 4.5, 5.5].map(|s| red(&texture, sampler, at([s, 0.0, 0.0]))),
            expected,
            "{wrap:?}"
        );
    }
}

#[test]
fn a_linear_filter_spans_every_axis_but_the_layers() {
    let lookup = Lookup {
        layer: 9,
        ..at([0.25, 0.5, 0.5])
    };
    assert_eq!(red(&numbered(Dimensions::D3, 4, 2), linear(), lookup), 65.5);
    assert_eq!(
        red(&numbered(Dimensions::D2, 4, 2), linear(), lookup),
        115.5
    );
    assert_eq!(
        red(
            &numbered(Dimensions::D2, 4, 2),
            linear(),
            Lookup {
                offset: [1, -1, 0],
                ..lookup
            }
        ),
        106.5
    );
}

#[test]
fn gradients_bias_and_limits_choose_the_level() {
    let texture = numbered(Dimensions::D2, 4, 1);
    assert_eq!(
        texture
            .1
            .lod(&linear(), [0.0; 3], [[0.25, 0.0, 9.0], [0.0, 0.5, 9.0]]),
        1.0
    );
    let sampler = |mipmap| Sampler {
        mipmap,
        lod_bias: 0.5,
        max_lod: 1.75,
        ..Sampler::default()
    };
    let levels = |mipmap| {
        [-3.0, 0.0, 0.25, 9.0].map(|lod| {
            red(
                &texture,
                sampler(mipmap),
                Lookup {
                    lod,
                    ..at([0.0; 3])
                },
            )
        })
    };
    assert_eq!(levels(None), [0.0; 4]);
    assert_eq!(levels(Some(Filter::Nearest)), [0.0, 0.0, 1000.0, 2000.0]);
    assert_eq!(levels(Some(Filter::Linear)), [0.0, 500.0, 750.0, 1750.0]);
}

#[test]
fn comparison_comes_before_filtering() {
    let sampler = Sampler {
        compare: Some(Compare::Less),
        ..linear()
    };
    assert_eq!(
        red(
            &numbered(Dimensions::D2, 2, 1),
            sampler,
            Lookup {
                reference: 10.5,
                ..at([0.5; 3])
            }
        ),
        0.25
    );
}

#[test]
fn gather_and_fetch_return_unfiltered_texels() {
    let (memory, texture) = numbered(Dimensions::D2, 2, 1);
    let gathered = texture
        .gather(&memory, &Sampler::default(), &at([0.5; 3]), 0)
        .unwrap();
    assert_eq!(gathered.map(f32::from_bits), [10.0, 11.0, 1.0, 0.0]);
    assert_eq!(
        texture
            .fetch(&memory, [0; 3], 1)
            .unwrap()
            .map(f32::from_bits),
        [1000.0, 0.0, 0.0, 1.0]
    );
    for (position, level) in [([-1, 0, 0], 0), ([1, 0, 0], 1), ([0; 3], 2)] {
        assert_eq!(texture.fetch(&memory, position, level), Ok([0; 4]));
    }
}

#[test]
fn a_seamless_cube_filters_across_its_edges() {
    let cube = numbered(Dimensions::Cube, 2, 6);
    assert_eq!(red(&cube, Sampler::default(), at([0.5, -1.0, 0.5])), 301.0);
    // Halfway between the right column of +z and the left column of +x.
    let seamless = Sampler {
        seamless_cube: true,
        ..linear()
    };
    assert_eq!(red(&cube, seamless, at([1.0, 0.5, 1.0])), 200.5);
    assert_eq!(Face(4).fold_over_edge([1, -1], 4), (Face(2), [1, 3]));
}

#[test]
fn wild_coordinates_stay_inside_the_texture() {
    for dimensions in [Dimensions::D3, Dimensions::Cube] {
        let (memory, texture) = numbered(dimensions, 2, 6);
        for wild in [f32::NAN, f32::INFINITY, f32::MIN, 0.0] {
            let sampler = Sampler {
                mipmap: Some(Filter::Linear),
                seamless_cube: true,
                ..linear()
            };
            let lookup = Lookup {
                lod: wild,
                offset: [7; 3],
                ..at([wild; 3])
            };
            assert!(texture.sample(&memory, &sampler, &lookup).is_ok());
        }
    }
}
