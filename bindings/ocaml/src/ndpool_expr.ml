(** Lazy elementwise math on Bigarrays, with the interface of Owl's [Owl_opencl_ndarray].

    Building an expression checks its shapes and raises {!Ndpool.Error}. Nothing is computed until {!to_ndarray} or
    {!eval}, which fuse the steps and run on the device that {!Ndpool.set_device} chose. *)

type t

(** The array itself, not a copy: its values are read at each evaluation. *)
external of_ndarray : ('a, 'b) Ndpool.arr -> t = "ndpool_ml_of_ndarray"

(** A number, which may be any operand of an elementwise function. It takes the kind of the array beside it. A function
    of numbers alone is computed at once, in float64, and is again a number. *)
external of_float : float -> t = "ndpool_ml_of_float"

(** The dimensions of the result. A number has none. *)
external shape : t -> int array = "ndpool_ml_expr_dims"

open struct
  external write : ('a, 'b) Ndpool.arr -> t -> unit = "ndpool_ml_expr_to_bigarray"
end

(** Computes the values into a new array, converted to [kind]. *)
let to_ndarray kind x =
  let out = Bigarray.Genarray.create kind Bigarray.c_layout (shape x) in
  write out x;
  out

(** Computes the values into [out], which has the result's dimensions and may be one of the operands. *)
let to_ndarray_into out x = write (Ndpool.output "to_ndarray_into: out" ~out (Bigarray.Genarray.kind out) (shape x)) x

(** Computes the values now, and keeps them on the device. *)
external eval : t -> t = "ndpool_ml_eval"

external max_pool : Ndpool.window -> t -> t = "ndpool_ml_expr_max_pool"
external min_pool : Ndpool.window -> t -> t = "ndpool_ml_expr_min_pool"
external avg_pool : Ndpool.window -> t -> t = "ndpool_ml_expr_avg_pool"

(** {1 Unary functions} *)

external erf : t -> t = "ndpool_ml_expr_erf"
external erfc : t -> t = "ndpool_ml_expr_erfc"
external abs : t -> t = "ndpool_ml_expr_abs"
external neg : t -> t = "ndpool_ml_expr_neg"
external sqr : t -> t = "ndpool_ml_expr_sqr"
external sqrt : t -> t = "ndpool_ml_expr_sqrt"
external cbrt : t -> t = "ndpool_ml_expr_cbrt"
external reci : t -> t = "ndpool_ml_expr_reci"
external sin : t -> t = "ndpool_ml_expr_sin"
external cos : t -> t = "ndpool_ml_expr_cos"
external tan : t -> t = "ndpool_ml_expr_tan"
external asin : t -> t = "ndpool_ml_expr_asin"
external acos : t -> t = "ndpool_ml_expr_acos"
external atan : t -> t = "ndpool_ml_expr_atan"
external sinh : t -> t = "ndpool_ml_expr_sinh"
external cosh : t -> t = "ndpool_ml_expr_cosh"
external tanh : t -> t = "ndpool_ml_expr_tanh"
external asinh : t -> t = "ndpool_ml_expr_asinh"
external acosh : t -> t = "ndpool_ml_expr_acosh"
external atanh : t -> t = "ndpool_ml_expr_atanh"
external atanpi : t -> t = "ndpool_ml_expr_atanpi"
external sinpi : t -> t = "ndpool_ml_expr_sinpi"
external cospi : t -> t = "ndpool_ml_expr_cospi"
external tanpi : t -> t = "ndpool_ml_expr_tanpi"
external floor : t -> t = "ndpool_ml_expr_floor"
external ceil : t -> t = "ndpool_ml_expr_ceil"
external round : t -> t = "ndpool_ml_expr_round"
external exp : t -> t = "ndpool_ml_expr_exp"
external exp2 : t -> t = "ndpool_ml_expr_exp2"
external exp10 : t -> t = "ndpool_ml_expr_exp10"
external expm1 : t -> t = "ndpool_ml_expr_expm1"
external log : t -> t = "ndpool_ml_expr_log"
external log2 : t -> t = "ndpool_ml_expr_log2"
external log10 : t -> t = "ndpool_ml_expr_log10"
external log1p : t -> t = "ndpool_ml_expr_log1p"
external logb : t -> t = "ndpool_ml_expr_logb"
external relu : t -> t = "ndpool_ml_expr_relu"
external signum : t -> t = "ndpool_ml_expr_signum"
external sigmoid : t -> t = "ndpool_ml_expr_sigmoid"
external softplus : t -> t = "ndpool_ml_expr_softplus"
external softsign : t -> t = "ndpool_ml_expr_softsign"
external gelu : t -> t = "ndpool_ml_expr_gelu"
external silu : t -> t = "ndpool_ml_expr_silu"
external isnan : t -> t = "ndpool_ml_expr_isnan"

(** {1 Binary functions, which broadcast} *)

external add : t -> t -> t = "ndpool_ml_expr_add"
external sub : t -> t -> t = "ndpool_ml_expr_sub"
external mul : t -> t -> t = "ndpool_ml_expr_mul"
external div : t -> t -> t = "ndpool_ml_expr_div"
external pow : t -> t -> t = "ndpool_ml_expr_pow"
external min2 : t -> t -> t = "ndpool_ml_expr_min2"
external max2 : t -> t -> t = "ndpool_ml_expr_max2"
external fmod : t -> t -> t = "ndpool_ml_expr_fmod"
external hypot : t -> t -> t = "ndpool_ml_expr_hypot"
external atan2 : t -> t -> t = "ndpool_ml_expr_atan2"
external atan2pi : t -> t -> t = "ndpool_ml_expr_atan2pi"

(** {1 Comparisons, which give 1 or 0 in the kind of their operands, and choices} *)

external lt : t -> t -> t = "ndpool_ml_expr_lt"
external le : t -> t -> t = "ndpool_ml_expr_le"
external gt : t -> t -> t = "ndpool_ml_expr_gt"
external ge : t -> t -> t = "ndpool_ml_expr_ge"
external eq : t -> t -> t = "ndpool_ml_expr_eq"
external ne : t -> t -> t = "ndpool_ml_expr_ne"

(** [where mask x y] is [x] where [mask] is not 0, else [y]. The mask has their kind, or is [int8_unsigned]. *)
external where : t -> t -> t -> t = "ndpool_ml_expr_where"

external clamp : low:float -> high:float -> t -> t = "ndpool_ml_expr_clamp"

(** {1 Owl's names for a number as the second operand}

    Each is the same function as the one without [_scalar]. *)

external add_scalar : t -> t -> t = "ndpool_ml_expr_add"
external sub_scalar : t -> t -> t = "ndpool_ml_expr_sub"
external mul_scalar : t -> t -> t = "ndpool_ml_expr_mul"
external div_scalar : t -> t -> t = "ndpool_ml_expr_div"
external pow_scalar : t -> t -> t = "ndpool_ml_expr_pow"
external fmod_scalar : t -> t -> t = "ndpool_ml_expr_fmod"
external atan2_scalar : t -> t -> t = "ndpool_ml_expr_atan2"
external atan2pi_scalar : t -> t -> t = "ndpool_ml_expr_atan2pi"
external lt_scalar : t -> t -> t = "ndpool_ml_expr_lt"
external le_scalar : t -> t -> t = "ndpool_ml_expr_le"
external gt_scalar : t -> t -> t = "ndpool_ml_expr_gt"
external ge_scalar : t -> t -> t = "ndpool_ml_expr_ge"
external eq_scalar : t -> t -> t = "ndpool_ml_expr_eq"
external ne_scalar : t -> t -> t = "ndpool_ml_expr_ne"
