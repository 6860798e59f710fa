open Bigarray
open Ndpool_base.Private

type ('a, 'b) arr = ('a, 'b) Ndpool_base.arr
type border = Shrink | Constant of float | Nearest | Reflect | Mirror | Wrap
type operation = Max | Min | Sum | Mean | Var | Std | Median | Pad | Flip

(* For a pad the sizes are those in front, and for a flip its axes. *)
type window = { sizes : int array; after : int array; border : int; fill : float; flags : int; min_count : int }
[@@warning "-unused-field"] (* The stub reads them. *)

(* The flags of ndpool.h. *)
let skip_nan_flag, unbiased_flag, half_away_flag, trailing_flag = (16, 32, 128, 256)
let flag bit = function Some true -> bit | _ -> 0

let window ?(border = Shrink) ?trailing ?skip_nan ?(min_count = 0) sizes =
  let border, fill =
    match border with
    | Shrink -> (0, 0.) | Constant fill -> (1, fill) | Nearest -> (2, 0.) | Reflect -> (3, 0.) | Mirror -> (4, 0.)
    | Wrap -> (5, 0.)
  in
  let flags = flag trailing_flag trailing + flag skip_nan_flag skip_nan in
  { sizes = Array.copy sizes; after = [||]; border; fill; flags; min_count }

external run : operation -> window -> ('a, 'b) arr -> ('a, 'b) arr -> unit = "ndpool_ml_filter"

let apply name operation ?(more = 0) ?dims ?out window x =
  naming ("Filter." ^ name) @@ fun () ->
  let out = Ndpool_base.output (name ^ ": out") ?out (Genarray.kind x) (Option.value dims ~default:(Genarray.dims x)) in
  run operation { window with flags = window.flags + more } out x;
  out

let max ?out window x = apply "max" Max ?out window x
let min ?out window x = apply "min" Min ?out window x
let sum ?out window x = apply "sum" Sum ?out window x
let mean ?round_half_away ?out window x = apply "mean" Mean ~more:(flag half_away_flag round_half_away) ?out window x
let var ?unbiased ?out window x = apply "var" Var ~more:(flag unbiased_flag unbiased) ?out window x
let std ?unbiased ?out window x = apply "std" Std ~more:(flag unbiased_flag unbiased) ?out window x

let median ?round_half_away ?out window x =
  apply "median" Median ~more:(flag half_away_flag round_half_away) ?out window x

let pad ?out ~before ~after border x =
  let require name pads =
    if Array.length pads <> Genarray.num_dims x then
      refuse_shape "Filter.pad: %s has %d entries, but x has %d dimensions" name (Array.length pads) (Genarray.num_dims x)
  in
  require "before" before;
  require "after" after;
  (* The library refuses a negative pad. *)
  let padded axis size = size + Stdlib.max 0 before.(axis) + Stdlib.max 0 after.(axis) in
  apply "pad" Pad ~dims:(Array.mapi padded (Genarray.dims x)) ?out { (window ~border before) with after } x

let flip ?out ?(axes = []) x = apply "flip" Flip ?out (window (Array.of_list axes)) x
