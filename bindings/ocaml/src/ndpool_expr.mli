(** Lazy elementwise math on Bigarrays, with the interface of Owl's [Owl_opencl_ndarray].

    Building an expression checks its shapes and raises {!Ndpool.Error}. Nothing is computed until {!to_ndarray} or
    {!eval}, which fuse the steps and run on the device that {!Ndpool.set_device} chose. *)

(** A computation that has not run. It keeps its arrays alive. *)
type t

(** The array itself, not a copy: its values are read at each evaluation. *)
val of_ndarray : ('a, 'b) Ndpool_base.arr -> t

(** A number, which may be any operand of an elementwise function. It takes the kind of the array beside it. A function
    of numbers alone is computed at once, in float64, and is again a number. *)
val of_float : float -> t

(** The dimensions of the result. A number has none, nor has a function of numbers and arrays that have none. *)
val shape : t -> int array

(** Computes the values into a new array, converted to [kind]. *)
val to_ndarray : ('a, 'b) Bigarray.kind -> t -> ('a, 'b) Ndpool_base.arr

(** Computes the values into [out], which has the result's dimensions and may be one of the operands. *)
val to_ndarray_into : ('a, 'b) Ndpool_base.arr -> t -> unit

(** Computes the values now, and keeps them on the device. *)
val eval : t -> t

(** {!Ndpool.max_pool} of an expression. *)
val max_pool : Ndpool_pool.window -> t -> t

(** {!Ndpool.min_pool} of an expression. *)
val min_pool : Ndpool_pool.window -> t -> t

(** {!Ndpool.avg_pool} of an expression. *)
val avg_pool : Ndpool_pool.window -> t -> t

(** {1 Unary functions of [x]} *)

(** The error function of [x]. *)
val erf : t -> t

(** [1 - erf(x)], accurate where that is small. *)
val erfc : t -> t

(** The magnitude of [x]. Integers saturate. *)
val abs : t -> t

(** [-x]. Integers saturate. *)
val neg : t -> t

(** [x * x]. *)
val sqr : t -> t

(** The square root of [x]. *)
val sqrt : t -> t

(** The cube root of [x]. *)
val cbrt : t -> t

(** [1 / x]. *)
val reci : t -> t

(** The sine of [x] radians. *)
val sin : t -> t

(** The cosine of [x] radians. *)
val cos : t -> t

(** The tangent of [x] radians. *)
val tan : t -> t

(** The arc sine of [x], in [-pi/2, pi/2]. *)
val asin : t -> t

(** The arc cosine of [x], in [0, pi]. *)
val acos : t -> t

(** The arc tangent of [x], in [-pi/2, pi/2]. *)
val atan : t -> t

(** The hyperbolic sine of [x]. *)
val sinh : t -> t

(** The hyperbolic cosine of [x]. *)
val cosh : t -> t

(** The hyperbolic tangent of [x]. *)
val tanh : t -> t

(** The inverse hyperbolic sine of [x]. *)
val asinh : t -> t

(** The inverse hyperbolic cosine of [x]. *)
val acosh : t -> t

(** The inverse hyperbolic tangent of [x]. *)
val atanh : t -> t

(** [atan(x) / pi]. *)
val atanpi : t -> t

(** [sin(pi * x)]. At a whole number it is a zero with the sign of [x]. *)
val sinpi : t -> t

(** [cos(pi * x)]. Its zeros are positive. *)
val cospi : t -> t

(** [tan(pi * x)]. Its zeros and infinities have the signs of [sinpi(x) / cospi(x)]. *)
val tanpi : t -> t

(** The largest whole number that is not above [x]. *)
val floor : t -> t

(** The smallest whole number that is not below [x]. *)
val ceil : t -> t

(** The whole number nearest to [x]. Halves round away from zero. *)
val round : t -> t

(** e to the power [x]. *)
val exp : t -> t

(** 2 to the power [x]. *)
val exp2 : t -> t

(** 10 to the power [x]. *)
val exp10 : t -> t

(** [exp(x) - 1], accurate near 0. *)
val expm1 : t -> t

(** The natural logarithm of [x]. *)
val log : t -> t

(** The logarithm of [x] to base 2. *)
val log2 : t -> t

(** The logarithm of [x] to base 10. *)
val log10 : t -> t

(** [log(1 + x)], accurate near 0. *)
val log1p : t -> t

(** The binary exponent of [x]: [floor(log2(abs(x)))], exactly. *)
val logb : t -> t

(** [x] where it is positive or NaN, else 0. *)
val relu : t -> t

(** 1 where [x] is positive and -1 where it is negative. Zeros and NaN stay as they are. *)
val signum : t -> t

(** [1 / (1 + exp(-x))]. *)
val sigmoid : t -> t

(** [log(1 + exp(x))]. *)
val softplus : t -> t

(** [x / (1 + abs(x))], which is 1 or -1 at the infinities. *)
val softsign : t -> t

(** [x] times the standard normal distribution function of [x], by erf and not by an approximation with tanh. *)
val gelu : t -> t

(** [x / (1 + exp(-x))]. *)
val silu : t -> t

(** 1 where [x] is NaN, else 0. *)
val isnan : t -> t

(** {1 Binary functions of [x] and [y], which broadcast} *)

(** [x + y]. Integers saturate. *)
val add : t -> t -> t

(** [x - y]. Integers saturate. *)
val sub : t -> t -> t

(** [x * y]. Integers saturate. *)
val mul : t -> t -> t

(** [x / y]. *)
val div : t -> t -> t

(** [x] to the power [y]. *)
val pow : t -> t -> t

(** The smaller of [x] and [y]. A NaN loses to a number, and -0 is smaller than 0. It takes integers too. *)
val min2 : t -> t -> t

(** The larger of [x] and [y]. A NaN loses to a number, and 0 is larger than -0. It takes integers too. *)
val max2 : t -> t -> t

(** The exact remainder of [x / y], with the sign of [x]. *)
val fmod : t -> t -> t

(** [sqrt(x * x + y * y)], without overflow or underflow on the way. *)
val hypot : t -> t -> t

(** The arc tangent of [x / y], in [-pi, pi]: the signs of both choose the quadrant. *)
val atan2 : t -> t -> t

(** [atan2(x, y) / pi]. *)
val atan2pi : t -> t -> t

(** {1 Comparisons, which give 1 or 0 in the kind of their operands, and choices} *)

(** 1 where [x < y], else 0. It takes integers too. *)
val lt : t -> t -> t

(** 1 where [x <= y], else 0. It takes integers too. *)
val le : t -> t -> t

(** 1 where [x > y], else 0. It takes integers too. *)
val gt : t -> t -> t

(** 1 where [x >= y], else 0. It takes integers too. *)
val ge : t -> t -> t

(** 1 where [x == y], else 0. It takes integers too. *)
val eq : t -> t -> t

(** 1 where [x != y], which includes any NaN, else 0. It takes integers too. *)
val ne : t -> t -> t

(** [where mask x y] is [x] where [mask] is not 0, else [y]. The mask has their kind, or is [int8_unsigned]. *)
val where : t -> t -> t -> t

(** The value, raised to [low] or lowered to [high]. NaN stays. *)
val clamp : low:float -> high:float -> t -> t

(** {1 Owl's names for a number as the second operand}

    Each is the same function as the one without [_scalar]. *)

(** {!add}. *)
val add_scalar : t -> t -> t

(** {!sub}. *)
val sub_scalar : t -> t -> t

(** {!mul}. *)
val mul_scalar : t -> t -> t

(** {!div}. *)
val div_scalar : t -> t -> t

(** {!pow}. *)
val pow_scalar : t -> t -> t

(** {!fmod}. *)
val fmod_scalar : t -> t -> t

(** {!atan2}. *)
val atan2_scalar : t -> t -> t

(** {!atan2pi}. *)
val atan2pi_scalar : t -> t -> t

(** {!lt}. *)
val lt_scalar : t -> t -> t

(** {!le}. *)
val le_scalar : t -> t -> t

(** {!gt}. *)
val gt_scalar : t -> t -> t

(** {!ge}. *)
val ge_scalar : t -> t -> t

(** {!eq}. *)
val eq_scalar : t -> t -> t

(** {!ne}. *)
val ne_scalar : t -> t -> t
