(** The types of {!Ndpool_flat}, under Owl's names.

    Arrays are [batches, cols, rows, channels], or for a cuboid [batches, cols, rows, dpts, channels]. After the arrays
    come those dimensions of the input, the kernel's, the output's, and then what each type lists. A [padding] is 0 for
    SAME and 1 for VALID. *)

(** An array in C layout. *)
type ('a, 'b) owl_arr = ('a, 'b) Ndpool_base.arr

(** [input output ... row_stride col_stride padding row_in_stride col_in_stride] *)
type ('a, 'b) owl_arr_op26 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [input output ... dpt_stride row_stride col_stride padding] *)
type ('a, 'b) owl_arr_op27 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [input output argmax ... row_stride col_stride pad_rows pad_cols] *)
type ('a, 'b) owl_arr_op28 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> (int64, Bigarray.int64_elt) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [input grad_output grad_input ... row_stride col_stride pad_rows pad_cols] *)
type ('a, 'b) owl_arr_op29 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [grad_input grad_output ... row_stride col_stride pad_rows pad_cols] *)
type ('a, 'b) owl_arr_op30 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [input grad_output grad_input ... col_stride row_stride dpt_stride padding] *)
type ('a, 'b) owl_arr_op31 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit

(** [grad_input grad_output ... col_stride row_stride dpt_stride padding] *)
type ('a, 'b) owl_arr_op32 =
  ('a, 'b) owl_arr -> ('a, 'b) owl_arr ->
  int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> int -> unit
