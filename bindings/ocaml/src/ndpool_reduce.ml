open Bigarray
open Ndpool_base.Private

type ('a, 'b) arr = ('a, 'b) Ndpool_base.arr

type operation =
  | Sum | Mean | Max | Min | Var | Std | Logsumexp | Norm | Argmax | Argmin | Topk | Softmax | Log_softmax | Layer_norm
  | Rms_norm

type arguments = { operation : operation; axes : int array; flags : int; number : float; k : int }
[@@warning "-unused-field"] (* The stubs read them. *)

(* The flags of ndpool.h. *)
let skip_nan_flag, unbiased_flag, keep_axes_flag, half_away_flag = (16, 32, 64, 128)
let flag bit = function Some true -> bit | _ -> 0

let along ?(more = 0) ?(number = 0.) ?(k = 0) ?(axes = []) ?skip_nan ?keep_axes operation =
  let flags = more + flag skip_nan_flag skip_nan + flag keep_axes_flag keep_axes in
  { operation; axes = Array.of_list axes; flags; number; k }

external run : arguments -> ('c, 'd) arr -> ('a, 'b) arr -> ('e, 'f) arr option -> ('e, 'f) arr option -> unit
  = "ndpool_ml_reduce"

(* The library checks the axes, and refuses bad ones before it writes. *)
let result_dims ~reduced_to arguments x =
  let dims = Genarray.dims x in
  let is_reduced place = Array.exists (fun axis -> axis = place || axis + Array.length dims = place) arguments.axes in
  let result place size = if arguments.axes = [||] || is_reduced place then reduced_to else [ size ] in
  match List.concat (List.mapi result (Array.to_list dims)) with [] when dims <> [||] -> [| 1 |] | dims -> Array.of_list dims

let reduce name ?out kind arguments x =
  naming ("Reduce." ^ name) @@ fun () ->
  let reduced_to = if arguments.flags land keep_axes_flag = 0 then [] else [ 1 ] in
  let out = Ndpool_base.output (name ^ ": out") ?out kind (result_dims ~reduced_to arguments x) in
  run arguments out x None None;
  out

let alike name ?out arguments x = reduce name ?out (Genarray.kind x) arguments x
let sum ?out ?axes ?skip_nan ?keep_axes x = alike "sum" ?out (along ?axes ?skip_nan ?keep_axes Sum) x
let sum_integers ?out ?axes ?keep_axes x = reduce "sum_integers" ?out int64 (along ?axes ?keep_axes Sum) x

let mean ?round_half_away ?out ?axes ?skip_nan ?keep_axes x =
  alike "mean" ?out (along ~more:(flag half_away_flag round_half_away) ?axes ?skip_nan ?keep_axes Mean) x

let max ?out ?axes ?skip_nan ?keep_axes x = alike "max" ?out (along ?axes ?skip_nan ?keep_axes Max) x
let min ?out ?axes ?skip_nan ?keep_axes x = alike "min" ?out (along ?axes ?skip_nan ?keep_axes Min) x

let var ?unbiased ?out ?axes ?skip_nan ?keep_axes x =
  alike "var" ?out (along ~more:(flag unbiased_flag unbiased) ?axes ?skip_nan ?keep_axes Var) x

let std ?unbiased ?out ?axes ?skip_nan ?keep_axes x =
  alike "std" ?out (along ~more:(flag unbiased_flag unbiased) ?axes ?skip_nan ?keep_axes Std) x

let logsumexp ?out ?axes ?skip_nan ?keep_axes x = alike "logsumexp" ?out (along ?axes ?skip_nan ?keep_axes Logsumexp) x

let norm ?(p = 2.) ?out ?axes ?skip_nan ?keep_axes x =
  alike "norm" ?out (along ~number:p ?axes ?skip_nan ?keep_axes Norm) x

let argmax ?out ?(axis = -1) ?skip_nan ?keep_axes x =
  reduce "argmax" ?out int64 (along ~axes:[ axis ] ?skip_nan ?keep_axes Argmax) x

let argmin ?out ?(axis = -1) ?skip_nan ?keep_axes x =
  reduce "argmin" ?out int64 (along ~axes:[ axis ] ?skip_nan ?keep_axes Argmin) x

let topk ?(axis = -1) ~k x =
  naming "Reduce.topk" @@ fun () ->
  if Genarray.num_dims x = 0 then refuse_shape "topk: x has no axis";
  let arguments = along ~k ~axes:[ axis ] Topk in
  (* A [k] that the library will refuse must not be allocated first. *)
  let most = Array.fold_left Stdlib.max 1 (Genarray.dims x) in
  let dims = result_dims ~reduced_to:[ (if k < 0 || k > most then 0 else k) ] arguments x in
  let values = Genarray.create (Genarray.kind x) c_layout dims and indices = Genarray.create int64 c_layout dims in
  run arguments values x (Some indices) None;
  (values, indices)

let normalise name ?out ?weight ?bias arguments x =
  naming ("Reduce." ^ name) @@ fun () ->
  let out = Ndpool_base.output (name ^ ": out") ?out (Genarray.kind x) (Genarray.dims x) in
  run arguments out x weight bias;
  out

let over_last ?(naxes = 1) ?(epsilon = 1e-5) operation = along ~number:epsilon ~axes:[ naxes ] operation
let softmax ?out ?(axis = -1) x = normalise "softmax" ?out (along ~axes:[ axis ] Softmax) x
let log_softmax ?out ?(axis = -1) x = normalise "log_softmax" ?out (along ~axes:[ axis ] Log_softmax) x

let layer_norm ?out ?naxes ?weight ?bias ?epsilon x =
  normalise "layer_norm" ?out ?weight ?bias (over_last ?naxes ?epsilon Layer_norm) x

let rms_norm ?out ?naxes ?weight ?epsilon x = normalise "rms_norm" ?out ?weight (over_last ?naxes ?epsilon Rms_norm) x

module Expr = struct
  type t = Ndpool_expr.t
  type reduction = ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> t -> t

  external build : arguments -> t -> t option * t option -> t = "ndpool_ml_expr_reduce"

  let reduce ?more ?number operation ?axes ?skip_nan ?keep_axes x =
    build (along ?more ?number ?axes ?skip_nan ?keep_axes operation) x (None, None)

  let sum ?axes = reduce Sum ?axes
  let mean ?round_half_away ?axes = reduce ~more:(flag half_away_flag round_half_away) Mean ?axes
  let max ?axes = reduce Max ?axes
  let min ?axes = reduce Min ?axes
  let var ?unbiased ?axes = reduce ~more:(flag unbiased_flag unbiased) Var ?axes
  let std ?unbiased ?axes = reduce ~more:(flag unbiased_flag unbiased) Std ?axes
  let logsumexp ?axes = reduce Logsumexp ?axes
  let norm ?(p = 2.) ?axes = reduce ~number:p Norm ?axes
  let softmax ?(axis = -1) x = reduce Softmax ~axes:[ axis ] x
  let log_softmax ?(axis = -1) x = reduce Log_softmax ~axes:[ axis ] x
  let layer_norm ?naxes ?weight ?bias ?epsilon x = build (over_last ?naxes ?epsilon Layer_norm) x (weight, bias)
  let rms_norm ?naxes ?weight ?epsilon x = build (over_last ?naxes ?epsilon Rms_norm) x (weight, None)
end
