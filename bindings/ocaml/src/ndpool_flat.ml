open Ndpool_flat_types

open struct
  (* The kind chooses the C function. An external's arity is that of its written type, so none is abbreviated. *)
  external maxpool_spatial :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_maxpool_spatial_bytecode" "ndpool_ml_maxpool_spatial"

  external avgpool_spatial :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_avgpool_spatial_bytecode" "ndpool_ml_avgpool_spatial"

  external maxpool_argmax_spatial :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, 'c) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_maxpool_argmax_spatial_bytecode" "ndpool_ml_maxpool_argmax_spatial"

  external maxpool_spatial_backward :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_maxpool_spatial_backward_bytecode" "ndpool_ml_maxpool_spatial_backward"

  external avgpool_spatial_backward :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_avgpool_spatial_backward_bytecode" "ndpool_ml_avgpool_spatial_backward"

  external maxpool_cuboid :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_maxpool_cuboid_bytecode" "ndpool_ml_maxpool_cuboid"

  external avgpool_cuboid :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_avgpool_cuboid_bytecode" "ndpool_ml_avgpool_cuboid"

  external maxpool_cuboid_backward :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_maxpool_cuboid_backward_bytecode" "ndpool_ml_maxpool_cuboid_backward"

  external avgpool_cuboid_backward :
    _ Bigarray.kind -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
    int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
    = "ndpool_ml_avgpool_cuboid_backward_bytecode" "ndpool_ml_avgpool_cuboid_backward"

  let with_unused pool kind (_unused : ('a, 'b) owl_arr) (grad_output : ('a, 'b) owl_arr) grad_input =
    pool kind grad_input grad_output

  let for_kind (type a b) name pool (kind : (a, b) Bigarray.kind) =
    match kind with
    | Float32 | Float64 | Complex32 | Complex64 -> pool kind
    | _ -> failwith (name ^ ": the kind must be float32, float64, complex32 or complex64")
end

let owl_float32_ndarray_maxpool_spatial x = maxpool_spatial Bigarray.float32 x
let owl_float32_ndarray_avgpool_spatial x = avgpool_spatial Bigarray.float32 x
let owl_float32_ndarray_maxpool_argmax_spatial x = maxpool_argmax_spatial Bigarray.float32 x
let owl_float32_ndarray_maxpool_spatial_backward x = maxpool_spatial_backward Bigarray.float32 x
let owl_float32_ndarray_avgpool_spatial_backward x = avgpool_spatial_backward Bigarray.float32 x
let owl_float32_ndarray_maxpool_cuboid x = maxpool_cuboid Bigarray.float32 x
let owl_float32_ndarray_avgpool_cuboid x = avgpool_cuboid Bigarray.float32 x
let owl_float32_ndarray_maxpool_cuboid_backward x = maxpool_cuboid_backward Bigarray.float32 x
let owl_float32_ndarray_avgpool_cuboid_backward x = avgpool_cuboid_backward Bigarray.float32 x
let _owl_float32_ndarray_avgpool_spatial_backward x = with_unused avgpool_spatial_backward Bigarray.float32 x
let _owl_float32_ndarray_avgpool_cuboid_backward x = with_unused avgpool_cuboid_backward Bigarray.float32 x

let owl_float64_ndarray_maxpool_spatial x = maxpool_spatial Bigarray.float64 x
let owl_float64_ndarray_avgpool_spatial x = avgpool_spatial Bigarray.float64 x
let owl_float64_ndarray_maxpool_argmax_spatial x = maxpool_argmax_spatial Bigarray.float64 x
let owl_float64_ndarray_maxpool_spatial_backward x = maxpool_spatial_backward Bigarray.float64 x
let owl_float64_ndarray_avgpool_spatial_backward x = avgpool_spatial_backward Bigarray.float64 x
let owl_float64_ndarray_maxpool_cuboid x = maxpool_cuboid Bigarray.float64 x
let owl_float64_ndarray_avgpool_cuboid x = avgpool_cuboid Bigarray.float64 x
let owl_float64_ndarray_maxpool_cuboid_backward x = maxpool_cuboid_backward Bigarray.float64 x
let owl_float64_ndarray_avgpool_cuboid_backward x = avgpool_cuboid_backward Bigarray.float64 x
let _owl_float64_ndarray_avgpool_spatial_backward x = with_unused avgpool_spatial_backward Bigarray.float64 x
let _owl_float64_ndarray_avgpool_cuboid_backward x = with_unused avgpool_cuboid_backward Bigarray.float64 x

let owl_complex32_ndarray_maxpool_spatial x = maxpool_spatial Bigarray.complex32 x
let owl_complex32_ndarray_avgpool_spatial x = avgpool_spatial Bigarray.complex32 x
let owl_complex32_ndarray_maxpool_argmax_spatial x = maxpool_argmax_spatial Bigarray.complex32 x
let owl_complex32_ndarray_maxpool_spatial_backward x = maxpool_spatial_backward Bigarray.complex32 x
let owl_complex32_ndarray_avgpool_spatial_backward x = avgpool_spatial_backward Bigarray.complex32 x
let owl_complex32_ndarray_maxpool_cuboid x = maxpool_cuboid Bigarray.complex32 x
let owl_complex32_ndarray_avgpool_cuboid x = avgpool_cuboid Bigarray.complex32 x
let owl_complex32_ndarray_maxpool_cuboid_backward x = maxpool_cuboid_backward Bigarray.complex32 x
let owl_complex32_ndarray_avgpool_cuboid_backward x = avgpool_cuboid_backward Bigarray.complex32 x
let _owl_complex32_ndarray_avgpool_spatial_backward x = with_unused avgpool_spatial_backward Bigarray.complex32 x
let _owl_complex32_ndarray_avgpool_cuboid_backward x = with_unused avgpool_cuboid_backward Bigarray.complex32 x

let owl_complex64_ndarray_maxpool_spatial x = maxpool_spatial Bigarray.complex64 x
let owl_complex64_ndarray_avgpool_spatial x = avgpool_spatial Bigarray.complex64 x
let owl_complex64_ndarray_maxpool_argmax_spatial x = maxpool_argmax_spatial Bigarray.complex64 x
let owl_complex64_ndarray_maxpool_spatial_backward x = maxpool_spatial_backward Bigarray.complex64 x
let owl_complex64_ndarray_avgpool_spatial_backward x = avgpool_spatial_backward Bigarray.complex64 x
let owl_complex64_ndarray_maxpool_cuboid x = maxpool_cuboid Bigarray.complex64 x
let owl_complex64_ndarray_avgpool_cuboid x = avgpool_cuboid Bigarray.complex64 x
let owl_complex64_ndarray_maxpool_cuboid_backward x = maxpool_cuboid_backward Bigarray.complex64 x
let owl_complex64_ndarray_avgpool_cuboid_backward x = avgpool_cuboid_backward Bigarray.complex64 x
let _owl_complex64_ndarray_avgpool_spatial_backward x = with_unused avgpool_spatial_backward Bigarray.complex64 x
let _owl_complex64_ndarray_avgpool_cuboid_backward x = with_unused avgpool_cuboid_backward Bigarray.complex64 x

let _owl_spatial_max_pooling (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op26 =
  for_kind "_owl_spatial_max_pooling" maxpool_spatial kind

let _owl_spatial_avg_pooling (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op26 =
  for_kind "_owl_spatial_avg_pooling" avgpool_spatial kind

let _owl_spatial_max_pooling_argmax (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op28 =
  for_kind "_owl_spatial_max_pooling_argmax" maxpool_argmax_spatial kind

let _owl_spatial_max_pooling_backward (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op29 =
  for_kind "_owl_spatial_max_pooling_backward" maxpool_spatial_backward kind

let _owl_spatial_avg_pooling_backward (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op30 =
  for_kind "_owl_spatial_avg_pooling_backward" avgpool_spatial_backward kind

let _owl_cuboid_max_pooling (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op27 =
  for_kind "_owl_cuboid_max_pooling" maxpool_cuboid kind

let _owl_cuboid_avg_pooling (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op27 =
  for_kind "_owl_cuboid_avg_pooling" avgpool_cuboid kind

let _owl_cuboid_max_pooling_backward (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op31 =
  for_kind "_owl_cuboid_max_pooling_backward" maxpool_cuboid_backward kind

let _owl_cuboid_avg_pooling_backward (kind : ('a, 'b) Bigarray.kind) : ('a, 'b) owl_arr_op32 =
  for_kind "_owl_cuboid_avg_pooling_backward" avgpool_cuboid_backward kind
