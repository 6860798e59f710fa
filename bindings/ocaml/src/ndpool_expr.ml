open Ndpool_base.Private

type t

external leaf : ('a, 'b) Ndpool_base.arr -> t = "ndpool_ml_of_ndarray"
external of_float : float -> t = "ndpool_ml_of_float"
external shape : t -> int array = "ndpool_ml_expr_dims"
external write : ('a, 'b) Ndpool_base.arr -> t -> unit = "ndpool_ml_expr_to_bigarray"

let of_ndarray x = naming "of_ndarray" (fun () -> leaf x)

let to_ndarray kind x =
  let out = Bigarray.Genarray.create kind Bigarray.c_layout (shape x) in
  naming "to_ndarray" (fun () -> write out x);
  out

let to_ndarray_into out x =
  naming "to_ndarray_into" @@ fun () ->
  (* A vector of one holds a result with no dimensions, and the other way round. *)
  let one_element = [ [||]; [| 1 |] ] in
  if not (List.mem (shape x) one_element && List.mem (Bigarray.Genarray.dims out) one_element) then
    require_dims "to_ndarray_into: out" out (shape x);
  write out x

external eval : t -> t = "ndpool_ml_eval"

external max_pool : Ndpool_pool.window -> t -> t = "ndpool_ml_expr_max_pool"
external min_pool : Ndpool_pool.window -> t -> t = "ndpool_ml_expr_min_pool"
external avg_pool : Ndpool_pool.window -> t -> t = "ndpool_ml_expr_avg_pool"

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

external lt : t -> t -> t = "ndpool_ml_expr_lt"
external le : t -> t -> t = "ndpool_ml_expr_le"
external gt : t -> t -> t = "ndpool_ml_expr_gt"
external ge : t -> t -> t = "ndpool_ml_expr_ge"
external eq : t -> t -> t = "ndpool_ml_expr_eq"
external ne : t -> t -> t = "ndpool_ml_expr_ne"

external where : t -> t -> t -> t = "ndpool_ml_expr_where"

external clamp : low:float -> high:float -> t -> t = "ndpool_ml_expr_clamp"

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
