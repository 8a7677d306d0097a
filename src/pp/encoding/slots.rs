//! Between the bits of one slot and its part of an [`Instruction`].

use super::form::Fields;
use crate::pp::*;

const SAMPLER_TYPE_CUBE: u32 = 31;
const SPACE_TEMPORARY: u32 = 3;
/// As a varying's offset register: there is no offset.
const NO_OFFSET: u8 = 15;
/// A multiplier's codes below this are all `mul`, and hold its shift.
const SHIFT_CODES: u32 = 8;
const LANE_FIELDS: [&str; 4] = ["x", "y", "z", "w"];
/// For each argument of an ALU: its register, swizzle, abs and neg fields.
const ARGUMENT_FIELDS: [[&str; 4]; 2] = [
    ["a", "a_swizzle", "a_abs", "a_neg"],
    ["b", "b_swizzle", "b_abs", "b_neg"],
];
const VARYING_SOURCE_FIELDS: [&str; 4] = ["register", "swizzle", "abs", "neg"];

/// A branch's target as it is encoded.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// In words, from the start of the branching instruction.
    pub distance: i64,
    /// The target's length in words.
    pub length: u8,
}

/// Fills in one slot. Returns `None`, and leaves it empty, if the bits spell nothing that is known.
/// A jump's target comes out as a word offset from `here`.
pub fn decode(instruction: &mut Instruction, slot: Slot, bits: u128, here: usize) -> Option<Link> {
    let fields = Fields::recognise(slot, bits)?;
    let link = Link {
        distance: fields.signed("distance").into(),
        length: fields.byte("target_length"),
    };
    let constant = || Some(LANE_FIELDS.map(|lane| fields.get(lane) as u16));
    match slot {
        Slot::Varying => instruction.varying = Some(decode_varying(fields)?),
        Slot::Sampler => instruction.sampler = Some(decode_sampler(fields)?),
        Slot::Load => instruction.load = Some(decode_load(fields)?),
        Slot::Store => instruction.store = Some(decode_store(fields)?),
        Slot::Branch => {
            instruction.branch = Some(decode_branch(fields, here as i64 + link.distance));
        }
        Slot::Const0 => instruction.constants[0] = constant(),
        Slot::Const1 => instruction.constants[1] = constant(),
        unit => *instruction.alu_mut(unit) = Some(decode_alu(unit, fields)?),
    }
    Some(link)
}

/// The bits of one slot before any override, or `None` if it is empty.
pub fn encode(instruction: &Instruction, slot: Slot, link: Link) -> Option<u128> {
    let constant = |values: [u16; 4]| {
        LANE_FIELDS
            .iter()
            .zip(values)
            .fold(Fields::blank(slot, "vector"), |fields, (lane, bits)| {
                fields.with(lane, bits)
            })
    };
    let fields = match slot {
        Slot::Varying => encode_varying(instruction.varying?),
        Slot::Sampler => encode_sampler(instruction.sampler?),
        Slot::Load => encode_load(instruction.load?),
        Slot::Store => encode_store(instruction.store?),
        Slot::Branch => encode_branch(instruction.branch?, link),
        Slot::Const0 => constant(instruction.constants[0]?),
        Slot::Const1 => constant(instruction.constants[1]?),
        unit => encode_alu(unit, instruction.alu(unit)?),
    };
    Some(fields.bits)
}

fn scalar(fields: Fields, name: &str) -> Scalar {
    Scalar::from_number(fields.byte(name))
}

fn number(scalar: Scalar) -> i64 {
    scalar.number() as i64
}

fn decode_offset(fields: Fields) -> Option<Scalar> {
    fields.flag("has_offset").then(|| scalar(fields, "offset"))
}

fn encode_offset(fields: Fields, offset: Option<Scalar>) -> Fields {
    fields
        .with("has_offset", offset.is_some())
        .with("offset", offset.map_or(0, number))
}

/// A form with no swizzle field names one lane.
fn decode_source(fields: Fields, [register, swizzle, abs, neg]: [&str; 4]) -> Source {
    let source = if fields.has(swizzle) {
        Source {
            swizzle: Swizzle(fields.byte(swizzle)),
            ..Register(fields.byte(register)).into()
        }
    } else {
        scalar(fields, register).into()
    };
    Source {
        abs: fields.flag(abs),
        neg: fields.flag(neg),
        ..source
    }
}

fn encode_source(
    fields: Fields,
    [register, swizzle, abs, neg]: [&str; 4],
    source: Source,
) -> Fields {
    let named = if fields.has(swizzle) {
        source.register.0.into()
    } else {
        number(source.scalar(0))
    };
    fields
        .with(register, named)
        .with(swizzle, source.swizzle.0)
        .with(abs, source.abs)
        .with(neg, source.neg)
}

fn decode_varying(fields: Fields) -> Option<Varying> {
    let address = || {
        let width = [Some(Width::One), Some(Width::Two), None, Some(Width::Four)]
            [fields.get("width") as usize]?;
        let offset = Register(fields.byte("offset_register")).lane(fields.byte("offset_lane"));
        let offset = (offset.register.0 != NO_OFFSET).then_some(offset);
        Some(Address {
            index: fields.get("index") as i16,
            width,
            offset,
        })
    };
    let register = || decode_source(fields, VARYING_SOURCE_FIELDS);
    let divisor = || {
        [
            Some(Projection::None),
            None,
            Some(Projection::DivideByZ),
            Some(Projection::DivideByW),
        ][fields.get("divisor") as usize]
    };
    let source = match fields.form() {
        "interpolated" => VaryingSource::Interpolated(address()?, divisor()?),
        "interpolated-cube" => VaryingSource::Interpolated(address()?, Projection::Cube),
        "register" => VaryingSource::Register(register(), divisor()?),
        "register-cube" => VaryingSource::Register(register(), Projection::Cube),
        "register-normalize" => VaryingSource::Register(register(), Projection::Normalize),
        "frag-coord" => VaryingSource::FragCoord,
        "point-coord" => VaryingSource::PointCoord,
        _ => VaryingSource::FrontFacing,
    };
    Some(Varying {
        dest: Dest {
            register: Register(fields.byte("dest")),
            mask: Mask(fields.byte("mask")),
        },
        source,
    })
}

fn encode_varying(varying: Varying) -> Fields {
    let blank = |form| Fields::blank(Slot::Varying, form);
    let divisor = |projection| match projection {
        Projection::DivideByZ => 2,
        Projection::DivideByW => 3,
        _ => 0,
    };
    let fields = match varying.source {
        VaryingSource::Interpolated(address, projection) => {
            let offset = address.offset.unwrap_or(Register(NO_OFFSET).lane(0));
            blank(if projection == Projection::Cube {
                "interpolated-cube"
            } else {
                "interpolated"
            })
            .with("divisor", divisor(projection))
            .with("width", address.width as u8 - 1)
            .with("index", address.index)
            .with("offset_register", offset.register.0)
            .with("offset_lane", offset.lane)
        }
        VaryingSource::Register(source, projection) => {
            let form = match projection {
                Projection::Cube => "register-cube",
                Projection::Normalize => "register-normalize",
                _ => "register",
            };
            encode_source(
                blank(form).with("divisor", divisor(projection)),
                VARYING_SOURCE_FIELDS,
                source,
            )
        }
        VaryingSource::FragCoord => blank("frag-coord"),
        VaryingSource::PointCoord => blank("point-coord"),
        VaryingSource::FrontFacing => blank("front-facing"),
    };
    fields
        .with("dest", varying.dest.register.0)
        .with("mask", varying.dest.mask.0)
}

fn decode_sampler(fields: Fields) -> Option<Sampler> {
    let cube = match fields.get("type") {
        0 => false,
        SAMPLER_TYPE_CUBE => true,
        _ => return None,
    };
    let lod = match (fields.flag("has_lod"), fields.flag("lod_is_explicit")) {
        (false, false) => Lod::Implicit,
        (false, true) => return None,
        (true, false) => Lod::Bias(scalar(fields, "lod")),
        (true, true) => Lod::Explicit(scalar(fields, "lod")),
    };
    Some(Sampler {
        index: fields.get("index") as u16,
        offset: decode_offset(fields),
        cube,
        lod,
    })
}

fn encode_sampler(sampler: Sampler) -> Fields {
    encode_offset(Fields::blank(Slot::Sampler, "sample"), sampler.offset)
        .with("index", sampler.index)
        .with("type", if sampler.cube { SAMPLER_TYPE_CUBE } else { 0 })
        .with("has_lod", sampler.lod != Lod::Implicit)
        .with("lod_is_explicit", matches!(sampler.lod, Lod::Explicit(_)))
        .with("lod", sampler.lod.scalar().map_or(0, number))
}

fn decode_address(fields: Fields) -> Option<Address> {
    let width = *[Width::One, Width::Two, Width::Four].get(fields.get("width") as usize)?;
    Some(Address {
        index: fields.signed("index") as i16,
        width,
        offset: decode_offset(fields),
    })
}

fn encode_address(fields: Fields, address: Address) -> Fields {
    encode_offset(fields, address.offset)
        .with("width", (address.width as u8).ilog2())
        .with("index", address.index)
}

fn decode_load(fields: Fields) -> Option<Load> {
    match fields.get("space") {
        0 => decode_address(fields).map(Load::Uniform),
        SPACE_TEMPORARY => decode_address(fields).map(Load::Temporary),
        _ => None,
    }
}

fn encode_load(load: Load) -> Fields {
    let space = if matches!(load, Load::Temporary(_)) {
        SPACE_TEMPORARY
    } else {
        0
    };
    encode_address(
        Fields::blank(Slot::Load, "load").with("space", space),
        load.address(),
    )
}

fn decode_store(fields: Fields) -> Option<Store> {
    if fields.form() == "framebuffer" {
        let read = if fields.flag("is_color") {
            Store::ReadColor
        } else {
            Store::ReadDepth
        };
        return Some(read(Register(fields.byte("dest"))));
    }
    let address = decode_address(fields)?;
    let source = scalar(fields, "source");
    Some(Store::Temporary(
        address,
        if address.width == Width::One {
            source
        } else {
            source.register.lane(0)
        },
    ))
}

fn encode_store(store: Store) -> Fields {
    match store {
        Store::Temporary(address, source) => {
            let fields = encode_address(Fields::blank(Slot::Store, "temporary"), address)
                .with("source", number(source));
            // Lima leaves a quarter of the row in an offset field that is not in use.
            if address.offset.is_none() {
                fields.with("offset", address.row() >> 2)
            } else {
                fields
            }
        }
        Store::ReadColor(dest) | Store::ReadDepth(dest) => {
            Fields::blank(Slot::Store, "framebuffer")
                .with("is_color", matches!(store, Store::ReadColor(_)))
                .with("dest", dest.0)
        }
    }
}

fn decode_branch(fields: Fields, target: i64) -> Branch {
    if fields.form() == "discard" {
        return Branch::Discard;
    }
    let condition = Condition::ALL[fields.get("condition") as usize];
    let args = match condition {
        Condition::Always => Default::default(),
        _ => [scalar(fields, "a"), scalar(fields, "b")],
    };
    Branch::Jump {
        condition,
        args,
        target: Target::Word(target),
    }
}

fn encode_branch(branch: Branch, link: Link) -> Fields {
    let Branch::Jump {
        condition,
        args: [a, b],
        ..
    } = branch
    else {
        return Fields::blank(Slot::Branch, "discard");
    };
    Fields::blank(Slot::Branch, "jump")
        .with("condition", condition as u8)
        .with("a", number(a))
        .with("b", number(b))
        .with("distance", link.distance)
        .with("target_length", link.length)
}

/// The form in which a unit holds an operation.
fn alu_form(unit: Slot, op: Op) -> &'static str {
    match (unit, op) {
        (Slot::Vmul | Slot::Vadd, _) => "vector",
        (Slot::Smul | Slot::Sadd, _) => "scalar",
        (_, Op::Mul) => "scale",
        (_, Op::Atan | Op::Atan2) => "atan-start",
        (_, Op::AtanPt2) => "atan-finish",
        _ => "function",
    }
}

/// The pipeline register that an adder's first argument can name.
fn product_register(unit: Slot) -> Register {
    if unit == Slot::Vadd {
        Register::VMUL
    } else {
        Register::SMUL
    }
}

fn decode_alu(unit: Slot, fields: Fields) -> Option<Alu> {
    let code = fields.get("op");
    let shifts = matches!(unit, Slot::Vmul | Slot::Smul) && code < SHIFT_CODES;
    let op = match fields.form() {
        "scale" => Op::Mul,
        "atan-finish" => Op::AtanPt2,
        _ if shifts => Op::Mul,
        form => Op::from_code(unit, code).filter(|&op| alu_form(unit, op) == form)?,
    };
    let mut args = [Source::default(); 2];
    for (arg, names) in args.iter_mut().zip(ARGUMENT_FIELDS).take(op.arity()) {
        *arg = decode_source(fields, names);
    }
    if fields.flag("a_is_product") {
        args[0].register = product_register(unit);
        if unit == Slot::Sadd {
            args[0].swizzle = Swizzle::default();
        }
    }
    let dest = match (fields.has("mask"), fields.has("has_dest")) {
        (true, _) if !fields.flag("mask") => Dest::NONE,
        (true, _) => Dest {
            register: Register(fields.byte("dest")),
            mask: Mask(fields.byte("mask")),
        },
        (false, true) if !fields.flag("has_dest") => Dest::NONE,
        (false, _) => scalar(fields, "dest").into(),
    };
    let shift = if shifts { (code as i8) << 5 >> 5 } else { 0 };
    Some(Alu {
        op,
        dest,
        args,
        modifier: Modifier::ALL[fields.get("modifier") as usize],
        shift,
    })
}

fn encode_alu(unit: Slot, alu: &Alu) -> Fields {
    let mut fields = Fields::blank(unit, alu_form(unit, alu.op));
    for (&source, names) in alu.sources().iter().zip(ARGUMENT_FIELDS) {
        fields = encode_source(fields, names, source);
    }
    if alu.args[0].register == product_register(unit) {
        fields = fields.with("a", 0).with("a_is_product", true);
    }
    let dest = if fields.has("mask") {
        alu.dest.register.0.into()
    } else {
        alu.dest.scalars().next().map_or(0, number)
    };
    let shift = if alu.op == Op::Mul {
        alu.shift as u32 % SHIFT_CODES
    } else {
        0
    };
    fields
        .with("op", alu.op.code(unit).unwrap_or(0) + shift)
        .with("dest", dest)
        .with("mask", alu.dest.mask.0)
        .with("has_dest", alu.dest.mask != Mask::NONE)
        .with("modifier", alu.modifier as u8)
}
