//! The functions with effects: images, atomics, barriers and the emitting of vertices.

use super::texture::{coordinate_lanes, size_lanes};
use super::{Arguments, bits};
use crate::front::types::Ty;
use crate::front::value::{Operand, Val};
use crate::ir::{AtomicOp, AtomicTarget, Expression, Precision, Scalar, Statement, Type};
use crate::shader_test::Stage;

pub(super) fn call<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Operand<'a>> {
    let emit = |statement| {
        arguments
            .all
            .is_empty()
            .then(|| arguments.lowerer.builder.push(statement))
            .map(|()| Operand::void())
    };
    let stage = arguments.lowerer.stage;
    match name {
        "barrier" if matches!(stage, Stage::Compute | Stage::Control) => emit(Statement::Barrier),
        "EmitVertex" if stage == Stage::Geometry => emit(Statement::EmitVertex { stream: 0 }),
        "EndPrimitive" if stage == Stage::Geometry => emit(Statement::EndPrimitive { stream: 0 }),
        "EmitStreamVertex" if stage == Stage::Geometry => {
            on_stream(arguments, |stream| Statement::EmitVertex { stream })
        }
        "EndStreamPrimitive" if stage == Stage::Geometry => {
            on_stream(arguments, |stream| Statement::EndPrimitive { stream })
        }
        "memoryBarrier"
        | "memoryBarrierAtomicCounter"
        | "memoryBarrierBuffer"
        | "memoryBarrierShared"
        | "memoryBarrierImage"
        | "groupMemoryBarrier" => emit(Statement::MemoryBarrier),
        "umulExtended" => {
            bits::multiply_extended(arguments, Scalar::Uint).map(|()| Operand::void())
        }
        "imulExtended" => bits::multiply_extended(arguments, Scalar::Int).map(|()| Operand::void()),
        _ if name.starts_with("image") => image(&name["image".len()..], arguments),
        _ if name.starts_with("atomicCounter") => {
            counter(&name["atomicCounter".len()..], arguments).map(Operand::from)
        }
        _ => {
            let operation = name.strip_prefix("atomic")?;
            let place = arguments.all.first()?.place.as_ref()?;
            let ty = place
                .ty
                .vector()
                .filter(|&ty| place.is_writable && [Type::INT, Type::UINT].contains(&ty))?;
            atomic(operation, place.atomic_target()?, ty, arguments, 1).map(Operand::from)
        }
    }
}

/// A statement about the stream that the only argument, a constant, names.
fn on_stream<'a>(
    arguments: &Arguments<'_, 'a>,
    statement: fn(u32) -> Statement,
) -> Option<Operand<'a>> {
    let stream = arguments
        .typed(0, Type::INT)
        .filter(|_| arguments.all.len() == 1)?;
    stream.builder.push(statement(stream.known()?[0]));
    Some(Operand::void())
}

/// An atomic operation whose data start at argument `first`.
fn atomic<'a>(
    operation: &str,
    target: AtomicTarget,
    ty: Type,
    arguments: &Arguments<'_, 'a>,
    first: usize,
) -> Option<Val<'a>> {
    let op = match operation {
        "Add" => AtomicOp::Add,
        "Min" => AtomicOp::Min,
        "Max" => AtomicOp::Max,
        "And" => AtomicOp::And,
        "Or" => AtomicOp::Or,
        "Xor" => AtomicOp::Xor,
        "Exchange" => AtomicOp::Exchange,
        "CompSwap" => AtomicOp::CompareExchange,
        _ => return None,
    };
    let compare = if op == AtomicOp::CompareExchange {
        Some(arguments.typed(first, ty)?.id)
    } else {
        None
    };
    let last = first + usize::from(compare.is_some());
    let operand = arguments
        .typed(last, ty)
        .filter(|_| arguments.all.len() == last + 1)?;
    let expression = Expression::Atomic {
        op,
        target,
        operand: operand.id,
        compare,
    };
    Some(
        operand
            .builder
            .emit_qualified(ty, expression, Some(Precision::High)),
    )
}

fn counter<'a>(operation: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    let builder = arguments.lowerer.builder;
    let address = arguments
        .all
        .first()?
        .place
        .as_ref()
        .filter(|place| place.ty == Ty::Counter)?
        .address(0)?;
    let target = AtomicTarget::Buffer(address);
    let emit = |expression| builder.emit_qualified(Type::UINT, expression, Some(Precision::High));
    let add = |amount: u32| {
        let operand = builder.constant(Type::UINT, [amount, 0, 0, 0]).id;
        emit(Expression::Atomic {
            op: AtomicOp::Add,
            target,
            operand,
            compare: None,
        })
    };
    match (operation, arguments.all.len()) {
        ("", 1) => Some(emit(Expression::LoadBuffer(address))),
        ("Increment", 1) => Some(add(1)),
        ("Decrement", 1) => Some(add(u32::MAX) - 1.0),
        _ => atomic(
            operation.trim_end_matches("ARB"),
            target,
            Type::UINT,
            arguments,
            1,
        ),
    }
}

fn image<'a>(operation: &str, arguments: &Arguments<'_, 'a>) -> Option<Operand<'a>> {
    let builder = arguments.lowerer.builder;
    let place = arguments.all.first()?.place.as_ref()?;
    let &Ty::Image(ty) = &place.ty else {
        return None;
    };
    let image = place.table_entry()?;
    let coordinate = || {
        arguments
            .typed(1, Type::INT.with_lanes(coordinate_lanes(ty.target)))
            .map(|value| value.id)
    };
    let texel = Type::new(ty.scalar, 4);
    let result = match (operation, arguments.all.len()) {
        ("Size", 1) => {
            let size = Type::INT.with_lanes(size_lanes(ty.target));
            builder.emit_qualified(size, Expression::ImageSize { image }, Some(Precision::High))
        }
        ("Load", 2) => builder.emit_qualified(
            texel,
            Expression::LoadImage {
                image,
                coordinate: coordinate()?,
            },
            place.qualifier,
        ),
        ("Store", 3) => {
            let value = arguments.typed(2, texel)?.qualified(place.qualifier).id;
            builder.push(Statement::StoreImage {
                image,
                coordinate: coordinate()?,
                value,
            });
            return Some(Operand::void());
        }
        _ => {
            let target = AtomicTarget::Image {
                image,
                coordinate: coordinate()?,
            };
            atomic(
                operation.strip_prefix("Atomic")?,
                target,
                texel.with_lanes(1),
                arguments,
                2,
            )?
        }
    };
    Some(result.into())
}
