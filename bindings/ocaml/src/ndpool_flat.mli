(** The values of Owl's [Owl_ndarray_pool], on the arrays' own memory. {!Ndpool_flat_types} describes the arguments.

    A wrong argument, or an array of another kind than the function's name says, raises {!Ndpool.Error}. *)

open Ndpool_flat_types

(** {1 One function for each kind} *)

(** {2 [float32]} *)

(** The maximum of each window of an image. *)
val owl_float32_ndarray_maxpool_spatial : ('a, 'b) owl_arr_op26

(** The average of each window of an image, without its padding. *)
val owl_float32_ndarray_avgpool_spatial : ('a, 'b) owl_arr_op26

(** The maxima of an image, and their offsets in the whole input. *)
val owl_float32_ndarray_maxpool_argmax_spatial :
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, 'c) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** The gradient of an image's maxima. *)
val owl_float32_ndarray_maxpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of an image's averages. *)
val owl_float32_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op30

(** The maximum of each window of a volume. *)
val owl_float32_ndarray_maxpool_cuboid : ('a, 'b) owl_arr_op27

(** The average of each window of a volume, without its padding. *)
val owl_float32_ndarray_avgpool_cuboid : ('a, 'b) owl_arr_op27

(** The gradient of a volume's maxima. *)
val owl_float32_ndarray_maxpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** The gradient of a volume's averages. *)
val owl_float32_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op32

(** The gradient of an image's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_float32_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of a volume's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_float32_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** {2 [float64]} *)

(** The maximum of each window of an image. *)
val owl_float64_ndarray_maxpool_spatial : ('a, 'b) owl_arr_op26

(** The average of each window of an image, without its padding. *)
val owl_float64_ndarray_avgpool_spatial : ('a, 'b) owl_arr_op26

(** The maxima of an image, and their offsets in the whole input. *)
val owl_float64_ndarray_maxpool_argmax_spatial :
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, 'c) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** The gradient of an image's maxima. *)
val owl_float64_ndarray_maxpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of an image's averages. *)
val owl_float64_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op30

(** The maximum of each window of a volume. *)
val owl_float64_ndarray_maxpool_cuboid : ('a, 'b) owl_arr_op27

(** The average of each window of a volume, without its padding. *)
val owl_float64_ndarray_avgpool_cuboid : ('a, 'b) owl_arr_op27

(** The gradient of a volume's maxima. *)
val owl_float64_ndarray_maxpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** The gradient of a volume's averages. *)
val owl_float64_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op32

(** The gradient of an image's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_float64_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of a volume's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_float64_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** {2 [complex32]} *)

(** The maximum of each window of an image. *)
val owl_complex32_ndarray_maxpool_spatial : ('a, 'b) owl_arr_op26

(** The average of each window of an image, without its padding. *)
val owl_complex32_ndarray_avgpool_spatial : ('a, 'b) owl_arr_op26

(** The maxima of an image, and their offsets in the whole input. *)
val owl_complex32_ndarray_maxpool_argmax_spatial :
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, 'c) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** The gradient of an image's maxima. *)
val owl_complex32_ndarray_maxpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of an image's averages. *)
val owl_complex32_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op30

(** The maximum of each window of a volume. *)
val owl_complex32_ndarray_maxpool_cuboid : ('a, 'b) owl_arr_op27

(** The average of each window of a volume, without its padding. *)
val owl_complex32_ndarray_avgpool_cuboid : ('a, 'b) owl_arr_op27

(** The gradient of a volume's maxima. *)
val owl_complex32_ndarray_maxpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** The gradient of a volume's averages. *)
val owl_complex32_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op32

(** The gradient of an image's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_complex32_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of a volume's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_complex32_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** {2 [complex64]} *)

(** The maximum of each window of an image. *)
val owl_complex64_ndarray_maxpool_spatial : ('a, 'b) owl_arr_op26

(** The average of each window of an image, without its padding. *)
val owl_complex64_ndarray_avgpool_spatial : ('a, 'b) owl_arr_op26

(** The maxima of an image, and their offsets in the whole input. *)
val owl_complex64_ndarray_maxpool_argmax_spatial :
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, 'c) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** The gradient of an image's maxima. *)
val owl_complex64_ndarray_maxpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of an image's averages. *)
val owl_complex64_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op30

(** The maximum of each window of a volume. *)
val owl_complex64_ndarray_maxpool_cuboid : ('a, 'b) owl_arr_op27

(** The average of each window of a volume, without its padding. *)
val owl_complex64_ndarray_avgpool_cuboid : ('a, 'b) owl_arr_op27

(** The gradient of a volume's maxima. *)
val owl_complex64_ndarray_maxpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** The gradient of a volume's averages. *)
val owl_complex64_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op32

(** The gradient of an image's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_complex64_ndarray_avgpool_spatial_backward : ('a, 'b) owl_arr_op29

(** The gradient of a volume's averages, from an unused array, [grad_output] and then [grad_input]. *)
val _owl_complex64_ndarray_avgpool_cuboid_backward : ('a, 'b) owl_arr_op31

(** {1 The function for a kind}

    As in Owl, another kind than those four raises [Failure]. *)

(** The maximum of each window of an image. *)
val _owl_spatial_max_pooling : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op26

(** The average of each window of an image, without its padding. *)
val _owl_spatial_avg_pooling : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op26

(** The maxima of an image, and their offsets in the whole input. *)
val _owl_spatial_max_pooling_argmax : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op28

(** The gradient of an image's maxima. *)
val _owl_spatial_max_pooling_backward : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op29

(** The gradient of an image's averages. *)
val _owl_spatial_avg_pooling_backward : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op30

(** The maximum of each window of a volume. *)
val _owl_cuboid_max_pooling : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op27

(** The average of each window of a volume, without its padding. *)
val _owl_cuboid_avg_pooling : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op27

(** The gradient of a volume's maxima. *)
val _owl_cuboid_max_pooling_backward : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op31

(** The gradient of a volume's averages. *)
val _owl_cuboid_avg_pooling_backward : ('a, 'b) Bigarray.kind -> ('a, 'b) owl_arr_op32
