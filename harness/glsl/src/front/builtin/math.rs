//! The trigonometric, exponential, common, geometric and relational functions, and derivatives.

use std::f64::consts::{LN_2, LOG2_E, PI};

use super::{Arguments, FLOATS};
use crate::front::value::Val;
use crate::ir::{BinaryOp, Expression, Scalar, Type, UnaryOp};
use crate::shader_test::Stage;

const NUMBERS: &[Scalar] = &[Scalar::Int, Scalar::Uint, Scalar::Float];
const ANYTHING: &[Scalar] = &[Scalar::Bool, Scalar::Int, Scalar::Uint, Scalar::Float];

pub(super) fn call<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    let of_one = || of_one_float(name, arguments);
    common(name, arguments)
        .or_else(of_one)
        .or_else(|| geometric(name, arguments))
        .or_else(|| relational(name, arguments))
}

fn exp(x: Val) -> Val {
    (x * LOG2_E).unary(UnaryOp::Exp2)
}

fn log(x: Val) -> Val {
    x.unary(UnaryOp::Log2) * LN_2
}

fn sqrt(x: Val) -> Val {
    x.unary(UnaryOp::Sqrt)
}

fn abs(x: Val) -> Val {
    x.unary(UnaryOp::Abs)
}

fn length(x: Val) -> Val {
    if x.lanes() == 1 {
        abs(x)
    } else {
        sqrt(x.dot(x))
    }
}

fn of_one_float<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    use UnaryOp::{DerivativeX, DerivativeY};
    let has_derivatives = arguments.lowerer.stage == Stage::Fragment;
    let formula: fn(Val<'a>) -> Val<'a> = match name {
        "radians" => |x| x * (PI / 180.0),
        "degrees" => |x| x * (180.0 / PI),
        "sin" => |x| x.unary(UnaryOp::Sin),
        "cos" => |x| x.unary(UnaryOp::Cos),
        "tan" => |x| x.unary(UnaryOp::Sin) / x.unary(UnaryOp::Cos),
        "asin" => |x| x.unary(UnaryOp::Asin),
        "acos" => |x| x.unary(UnaryOp::Acos),
        "atan" => |x| x.binary(BinaryOp::Atan2, x.like(1)),
        "sinh" => |x| (exp(x) - exp(-x)) * 0.5,
        "cosh" => |x| (exp(x) + exp(-x)) * 0.5,
        "tanh" => |x| {
            // Beyond 10 the result is 1 in single precision, and the exponential would overflow.
            let x = x.clamp(x.like(-10), x.like(10));
            (exp(x) - exp(-x)) / (exp(x) + exp(-x))
        },
        "asinh" => |x| x.unary(UnaryOp::Sign) * log(abs(x) + sqrt(x * x + 1.0)),
        "acosh" => |x| log(x + sqrt(x * x - 1.0)),
        "atanh" => |x| log((x + 1.0) / (x.like(1) - x)) * 0.5,
        "exp" => |x| exp(x),
        "log" => |x| log(x),
        "exp2" => |x| x.unary(UnaryOp::Exp2),
        "log2" => |x| x.unary(UnaryOp::Log2),
        "sqrt" => |x| sqrt(x),
        "inversesqrt" => |x| x.unary(UnaryOp::InverseSqrt),
        "floor" => |x| x.unary(UnaryOp::Floor),
        "ceil" => |x| x.unary(UnaryOp::Ceil),
        "trunc" | "truncate" => |x| x.unary(UnaryOp::Truncate),
        "round" => |x| x.unary(UnaryOp::Round),
        "roundEven" => |x| x.unary(UnaryOp::RoundEven),
        "fract" => |x| x.unary(UnaryOp::Fract),
        "isnan" => |x| x.unary_to(UnaryOp::IsNan, Scalar::Bool),
        "isinf" => |x| x.unary_to(UnaryOp::IsInf, Scalar::Bool),
        "length" => |x| length(x),
        "normalize" => |x| {
            if x.lanes() == 1 {
                x.unary(UnaryOp::Sign)
            } else {
                x * x.dot(x).unary(UnaryOp::InverseSqrt)
            }
        },
        "dFdx" | "dFdxCoarse" | "dFdxFine" if has_derivatives => |x| x.unary(DerivativeX),
        "dFdy" | "dFdyCoarse" | "dFdyFine" if has_derivatives => |x| x.unary(DerivativeY),
        "fwidth" | "fwidthCoarse" | "fwidthFine" if has_derivatives => {
            |x| abs(x.unary(DerivativeX)) + abs(x.unary(DerivativeY))
        }
        _ => return None,
    };
    arguments.exactly(FLOATS, &[]).map(|[x]| formula(x))
}

fn common<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    let source = arguments.lowerer.source();
    // Mesa takes them in GLSL 1.10 too, where no conversion gives such a call another meaning.
    let has_integers = source.is_at_least(130, 300)
        || source.version.number == 110
        || source.enables("GL_EXT_gpu_shader4");
    let (numbers, signed) = if has_integers {
        (NUMBERS, &[Scalar::Int, Scalar::Float][..])
    } else {
        (FLOATS, FLOATS)
    };
    match name {
        "abs" => arguments.exactly(signed, &[]).map(|[x]| abs(x)),
        "sign" => arguments
            .exactly(signed, &[])
            .map(|[x]| x.unary(UnaryOp::Sign)),
        "atan" => arguments
            .exactly(FLOATS, &[])
            .map(|[y, x]| y.binary(BinaryOp::Atan2, x)),
        "pow" => arguments
            .exactly(FLOATS, &[])
            .map(|[x, y]| x.binary(BinaryOp::Pow, y)),
        "mod" => arguments
            .exactly(FLOATS, &[1])
            .map(|[x, y]| x.binary(BinaryOp::Modulo, y)),
        "min" => arguments
            .exactly(numbers, &[1])
            .map(|[x, y]| x.binary(BinaryOp::Min, y)),
        "max" => arguments
            .exactly(numbers, &[1])
            .map(|[x, y]| x.binary(BinaryOp::Max, y)),
        "clamp" => arguments
            .exactly(numbers, &[1, 2])
            .map(|[x, low, high]| x.clamp(low, high)),
        "fma" => arguments.exactly(FLOATS, &[]).map(|[a, b, c]| a * b + c),
        "step" => arguments.exactly(FLOATS, &[0]).map(|[edge, x]| {
            x.binary(BinaryOp::GreaterEqual, edge)
                .convert(Scalar::Float)
        }),
        "smoothstep" => arguments.exactly(FLOATS, &[0, 1]).map(|[low, high, x]| {
            let t = ((x - low) / (high - low)).clamp(x.like(0), x.like(1));
            t * t * (t.like(3) - t * 2.0)
        }),
        "modf" if arguments.all.len() == 2 => {
            let [x] = arguments.leading(FLOATS, &[])?;
            let whole = x.unary(UnaryOp::Truncate);
            arguments.write(1, whole).map(|()| x - whole)
        }
        "mix" if arguments.all.len() == 3 && arguments.vector(2)?.ty().scalar == Scalar::Bool => {
            let [x, y] = arguments.leading(ANYTHING, &[])?;
            Some(
                arguments
                    .typed(2, x.ty().with_scalar(Scalar::Bool))?
                    .select(y, x),
            )
        }
        "mix" => arguments.exactly(FLOATS, &[2]).map(|[x, y, a]| {
            x.builder.emit(
                x.ty(),
                Expression::Mix {
                    from: x.id,
                    to: y.id,
                    weight: a.widen(x.lanes()).id,
                },
            )
        }),
        _ => None,
    }
}

pub(super) fn cross<'a>(a: Val<'a>, b: Val<'a>) -> Val<'a> {
    let yzx = &[1, 2, 0];
    let zxy = &[2, 0, 1];
    a.swizzle(yzx) * b.swizzle(zxy) - a.swizzle(zxy) * b.swizzle(yzx)
}

fn geometric<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    match name {
        "dot" => arguments.exactly(FLOATS, &[]).map(|[a, b]| a.dot(b)),
        "distance" => arguments.exactly(FLOATS, &[]).map(|[a, b]| length(a - b)),
        "cross" => arguments
            .exactly(FLOATS, &[])
            .filter(|[a, _]| a.lanes() == 3)
            .map(|[a, b]| cross(a, b)),
        "reflect" => arguments
            .exactly(FLOATS, &[])
            .map(|[i, n]| i - n * (n.dot(i) * 2.0)),
        "faceforward" => arguments
            .exactly(FLOATS, &[])
            .map(|[n, i, reference]| reference.dot(i).less(n.like(0)).select(n, -n)),
        "refract" if arguments.all.len() == 3 => {
            let [i, n] = arguments.leading(FLOATS, &[])?;
            let eta = arguments.typed(2, Type::FLOAT)?;
            let cosine = n.dot(i);
            let zero = i.like(0);
            let one = i.like(1);
            let k = one - eta * eta * (one - cosine * cosine);
            Some(
                k.less(zero)
                    .select(zero, i * eta - n * (eta * cosine + sqrt(k))),
            )
        }
        _ => None,
    }
}

fn relational<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    let booleans = || arguments.exactly(&[Scalar::Bool], &[]).map(|[x]| x);
    match name {
        "lessThan" => arguments.exactly(NUMBERS, &[]).map(|[a, b]| a.less(b)),
        "greaterThan" => arguments.exactly(NUMBERS, &[]).map(|[a, b]| b.less(a)),
        "lessThanEqual" => arguments
            .exactly(NUMBERS, &[])
            .map(|[a, b]| b.binary(BinaryOp::GreaterEqual, a)),
        "greaterThanEqual" => arguments
            .exactly(NUMBERS, &[])
            .map(|[a, b]| a.binary(BinaryOp::GreaterEqual, b)),
        "equal" => arguments.exactly(ANYTHING, &[]).map(|[a, b]| a.equals(b)),
        "notEqual" => arguments
            .exactly(ANYTHING, &[])
            .map(|[a, b]| a.binary(BinaryOp::NotEqual, b)),
        "any" => booleans().map(|x| x.reduce(BinaryOp::Or)),
        "all" => booleans().map(|x| x.reduce(BinaryOp::And)),
        "not" => booleans().map(|x| !x),
        _ => None,
    }
}
