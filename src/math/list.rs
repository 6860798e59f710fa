//! The one list of elementwise functions. The kernels, the exports and the OpenCL source all come from it.
//!
//! The build script reads this file too, so it uses nothing else of the crate.

/// Hands every row to the macro `$consumer`. A row has
/// - the comment of the export;
/// - the variant of [`Function`], and the name, which is also that of its formula in `functions/`;
/// - its [`Arity`], how many registers its loop interleaves, and its [`Function::cost`];
/// - an OpenCL C expression in `x`, `y` and `z`, of the type `real`.
macro_rules! with_functions {
    ($consumer:ident) => {
        $consumer! {
            /// The error function of `x`.
            Erf erf Unary 2 25 "erf(x)";
            /// `1 - erf(x)`, accurate where that is small.
            Erfc erfc Unary 2 55 "erfc(x)";
            /// The magnitude of `x`.
            Abs abs Unary 4 5 "fabs(x)";
            /// `-x`.
            Neg neg Unary 4 5 "-x";
            /// `x * x`.
            Sqr sqr Unary 4 5 "x * x";
            /// The square root of `x`.
            Sqrt sqrt Unary 2 15 "sqrt(x)";
            /// The cube root of `x`.
            Cbrt cbrt Unary 4 30 "cbrt(x)";
            /// `1 / x`.
            Reci reci Unary 2 10 "1 / x";
            /// The sine of `x` radians.
            Sin sin Unary 2 30 "sin(x)";
            /// The cosine of `x` radians.
            Cos cos Unary 2 30 "cos(x)";
            /// The tangent of `x` radians.
            Tan tan Unary 2 40 "tan(x)";
            /// The arc sine of `x`, in [-pi/2, pi/2].
            Asin asin Unary 2 30 "asin(x)";
            /// The arc cosine of `x`, in [0, pi].
            Acos acos Unary 2 30 "acos(x)";
            /// The arc tangent of `x`, in [-pi/2, pi/2].
            Atan atan Unary 2 35 "atan(x)";
            /// The hyperbolic sine of `x`.
            Sinh sinh Unary 2 35 "sinh(x)";
            /// The hyperbolic cosine of `x`.
            Cosh cosh Unary 2 35 "cosh(x)";
            /// The hyperbolic tangent of `x`.
            Tanh tanh Unary 4 40 "tanh(x)";
            /// The inverse hyperbolic sine of `x`.
            Asinh asinh Unary 2 45 "asinh(x)";
            /// The inverse hyperbolic cosine of `x`.
            Acosh acosh Unary 2 45 "acosh(x)";
            /// The inverse hyperbolic tangent of `x`.
            Atanh atanh Unary 2 40 "atanh(x)";
            /// `atan(x) / pi`.
            Atanpi atanpi Unary 2 40 "copysign(atanpi(x), x)";
            /// `sin(pi * x)`. At a whole number it is a zero with the sign of `x`.
            Sinpi sinpi Unary 2 30 "isfinite(x) && x == floor(x) ? copysign((real)0, x) : sinpi(x)";
            /// `cos(pi * x)`. Its zeros are positive.
            Cospi cospi Unary 2 30 "fabs(x) - floor(fabs(x)) == (real)0.5f ? (real)0 : cospi(x)";
            /// `tan(pi * x)`. Its zeros and infinities have the signs of `sinpi(x) / cospi(x)`.
            Tanpi tanpi Unary 2 40
                "2 * (fabs(x) - floor(fabs(x))) == floor(2 * (fabs(x) - floor(fabs(x)))) \
? (x == floor(x) ? (real)0 : (real)INFINITY) * copysign((real)1, x) \
* (fmod(fabs(x), (real)2) < 1 ? (real)1 : (real)-1) : tanpi(x)";
            /// The largest whole number that is not above `x`.
            Floor floor Unary 4 5 "floor(x)";
            /// The smallest whole number that is not below `x`.
            Ceil ceil Unary 4 5 "ceil(x)";
            /// The whole number nearest to `x`. Halves round away from zero.
            Round round Unary 4 5 "copysign(round(x), x)";
            /// e to the power `x`.
            Exp exp Unary 4 15 "exp(x)";
            /// 2 to the power `x`.
            Exp2 exp2 Unary 4 15 "exp2(x)";
            /// 10 to the power `x`.
            Exp10 exp10 Unary 4 20 "exp10(x)";
            /// `exp(x) - 1`, accurate near 0.
            Expm1 expm1 Unary 4 30 "copysign(expm1(x), x)";
            /// The natural logarithm of `x`.
            Log log Unary 4 25 "log(x)";
            /// The logarithm of `x` to base 2.
            Log2 log2 Unary 4 25 "log2(x)";
            /// The logarithm of `x` to base 10.
            Log10 log10 Unary 4 25 "log10(x)";
            /// `log(1 + x)`, accurate near 0.
            Log1p log1p Unary 4 30 "copysign(log1p(x), x)";
            /// The binary exponent of `x`: `floor(log2(abs(x)))`, exactly.
            Logb logb Unary 2 10 "logb(x)";
            /// `x` where it is positive or NaN, else 0.
            Relu relu Unary 4 5 "x <= 0 ? (real)0 : x";
            /// 1 where `x` is positive and -1 where it is negative. Zeros and NaN stay as they are.
            Signum signum Unary 4 5 "fabs(x) > 0 ? copysign((real)1, x) : x";
            /// `1 / (1 + exp(-x))`.
            Sigmoid sigmoid Unary 4 25 "(x < 0 ? exp(x) : (real)1) / (1 + exp(-fabs(x)))";
            /// `log(1 + exp(x))`.
            Softplus softplus Unary 4 45 "(x > 0 ? x : (real)0) + log1p(exp(-fabs(x)))";
            /// `x / (1 + abs(x))`, which is 1 or -1 at the infinities.
            Softsign softsign Unary 2 10 "fabs(x) > 0x1p60f ? copysign((real)1, x) : x / (1 + fabs(x))";
            /// `x` times the standard normal distribution function of `x`, by erf and not by an approximation with tanh.
            Gelu gelu Unary 2 60 "gelu(x)";
            /// `x / (1 + exp(-x))`.
            Silu silu Unary 4 30 "silu(x)";
            /// 1 where `x` is NaN, else 0.
            Isnan isnan Unary 4 5 "x != x";
            /// `x + y`.
            Add add BinaryOrScalar 4 5 "x + y";
            /// `x - y`.
            Sub sub BinaryOrScalar 4 5 "x - y";
            /// `x * y`.
            Mul mul BinaryOrScalar 4 5 "x * y";
            /// `x / y`.
            Div div BinaryOrScalar 2 10 "x / y";
            /// `x` to the power `y`.
            Pow pow BinaryOrScalar 4 65 "pow(x, y)";
            /// The smaller of `x` and `y`. A NaN loses to a number, and -0 is smaller than 0.
            Min2 min2 Binary 2 5 "x == y ? (signbit(x) ? x : y) : fmin(x, y)";
            /// The larger of `x` and `y`. A NaN loses to a number, and 0 is larger than -0.
            Max2 max2 Binary 2 5 "x == y ? (signbit(x) ? y : x) : fmax(x, y)";
            /// The exact remainder of `x / y`, with the sign of `x`.
            Fmod fmod BinaryOrScalar 2 15 "fmod(x, y)";
            /// `sqrt(x * x + y * y)`, without overflow or underflow on the way.
            Hypot hypot Binary 2 20 "isinf(x) || isinf(y) ? (real)INFINITY : hypot(x, y)";
            /// The arc tangent of `x / y`, in [-pi, pi]: the signs of both choose the quadrant.
            Atan2 atan2 BinaryOrScalar 2 40 "atan2(x, y)";
            /// `atan2(x, y) / pi`.
            Atan2pi atan2pi BinaryOrScalar 2 40 "atan2pi(x, y)";
            /// 1 where `x < y`, else 0.
            Lt lt BinaryOrScalar 4 5 "x < y";
            /// 1 where `x <= y`, else 0.
            Le le BinaryOrScalar 4 5 "x <= y";
            /// 1 where `x > y`, else 0.
            Gt gt BinaryOrScalar 4 5 "x > y";
            /// 1 where `x >= y`, else 0.
            Ge ge BinaryOrScalar 4 5 "x >= y";
            /// 1 where `x == y`, else 0.
            Eq eq BinaryOrScalar 4 5 "x == y";
            /// 1 where `x != y`, which includes any NaN, else 0.
            Ne ne BinaryOrScalar 4 5 "x != y";
            /// `x` where `mask` is not 0, else `y`.
            Where r#where Masked 4 5 "z != 0 ? x : y";
            /// `x`, raised to `low` or lowered to `high`. NaN stays.
            Clamp clamp Bounded 4 5 "x < y ? y : x > z ? z : x";
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    Unary,
    Binary,
    /// Binary, and also exported with a number for `y`, as `NAME_scalar`.
    BinaryOrScalar,
    /// Binary, with a mask for `z`. An export takes that first.
    Masked,
    /// With two numbers: `low` for `y`, and `high` for `z`.
    Bounded,
}

impl Arity {
    /// How many of `x`, `y` and `z` the formula takes.
    pub const fn operands(self) -> usize {
        match self {
            Arity::Unary => 1,
            Arity::Binary | Arity::BinaryOrScalar => 2,
            Arity::Masked | Arity::Bounded => 3,
        }
    }
}

impl Function {
    /// As [`Self::opencl`], for the functions that take integers too. Arithmetic saturates.
    pub fn opencl_for_integers(self) -> Option<&'static str> {
        use Function::*;
        Some(match self {
            Abs => "x < 0 ? sub_sat((real)0, x) : x",
            Neg => "sub_sat((real)0, x)",
            Add => "add_sat(x, y)",
            Sub => "sub_sat(x, y)",
            Mul => "mad_sat(x, y, (real)0)",
            Min2 => "min(x, y)",
            Max2 => "max(x, y)",
            Lt | Le | Gt | Ge | Eq | Ne | Where | Clamp => self.opencl(),
            _ => return None,
        })
    }

    pub fn takes_integers(self) -> bool {
        self.opencl_for_integers().is_some()
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Function::Lt | Function::Le | Function::Gt | Function::Ge | Function::Eq | Function::Ne)
    }
}

macro_rules! define_functions {
    ($(#[doc = $comment:literal] $variant:ident $name:ident $arity:ident $registers:tt $cost:tt $opencl:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $(#[doc = $comment] $variant,)+
        }

        impl Function {
            pub const ALL: &[Function] = &[$(Function::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Function::$variant => stringify!($name).trim_start_matches("r#"),)+
                }
            }

            pub fn arity(self) -> Arity {
                match self {
                    $(Function::$variant => Arity::$arity,)+
                }
            }

            /// Roughly the instructions that a register of values takes, to judge whether threads pay.
            pub fn cost(self) -> usize {
                match self {
                    $(Function::$variant => $cost,)+
                }
            }

            /// What it computes, as a sentence about `x` and `y`.
            pub fn comment(self) -> &'static str {
                match self {
                    $(Function::$variant => $comment.trim_start(),)+
                }
            }

            /// An OpenCL C expression in the variables `x`, `y` and `z`, whose type is named `real`.
            pub fn opencl(self) -> &'static str {
                match self {
                    $(Function::$variant => $opencl,)+
                }
            }
        }
    };
}

with_functions!(define_functions);
