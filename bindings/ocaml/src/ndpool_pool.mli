(** General pooling. {!Ndpool} includes all of it. *)

open Ndpool_base

(** {1 Windows} *)

(** A kernel, its steps and its padding. *)
type window

(** Where the channels lie. A batch axis in front is optional. *)
type layout = Channels_last | Channels_first

(** What lies around the input. *)
type padding =
  | Valid  (** None. *)
  | Pad of int array  (** The same at both ends of each axis. *)
  | Pad_ends of int array * int array  (** In front, and behind. *)
  | Same_upper  (** [ceil (n / stride)] outputs, with the odd pad behind. *)
  | Same_lower  (** The same, with the odd pad in front. *)

(** [window ~kernel ()] pools one to three axes, and each array has an entry for each. By default channels are last, the
    stride is the kernel, and there is no padding. [count_padding] and [divisor] apply to averages. An index is an
    offset in one channel's plane, or with [index_whole_array] in the whole input. *)
val window :
  ?layout:layout -> ?stride:int array -> ?dilation:int array -> ?padding:padding -> ?ceil_mode:bool ->
  ?count_padding:bool -> ?divisor:int -> ?index_whole_array:bool -> kernel:int array -> unit -> window

(** Windows that cover each axis with [output] results. All 1 is global pooling. *)
val adaptive : ?layout:layout -> output:int array -> unit -> window

(** The same window, with which an average of integers rounds halves away from zero, and not to even. Only the forward
    averages and {!pool_dims} accept it. *)
val round_half_away : window -> window

(** The same window, for which NaN is a missing value. Only the forward maxima, minima and averages and {!pool_dims}
    accept it. *)
val skipping_nan : window -> window

(** Prints the settings that are not defaults, as in [kernel 3 x 3, stride 2 x 2, channels last]. *)
val pp_window : Format.formatter -> window -> unit

(** The dimensions of a pooled array. *)
val pool_dims : window -> ('a, 'b) arr -> int array

(** {1 Pooling}

    Each function returns [out], which must have the result's dimensions, or without it a new array. *)

(** [indices], which has the result's dimensions, gets the place of each winner. *)
val max_pool : ?out:('a, 'b) arr -> ?indices:indices -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** As {!max_pool}. *)
val min_pool : ?out:('a, 'b) arr -> ?indices:indices -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The maxima, and the place of each. *)
val max_pool_with_indices : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr * indices

(** The minima, and the place of each. *)
val min_pool_with_indices : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr * indices

(** The average of each window. That of integers is rounded. *)
val avg_pool : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The [p]-norm of each window. *)
val lp_pool : ?out:('a, 'b) arr -> p:float -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** [avg_pool_quantized ... kind window input] averages an array whose element [q] stands for [scale * (q - zero)].
    [input] and the result, which has [kind], are each [int8_signed], [int8_unsigned] or [char]. *)
val avg_pool_quantized :
  ?out:('c, 'd) arr -> input_scale:float -> input_zero:int -> output_scale:float -> output_zero:int ->
  ('c, 'd) Bigarray.kind -> window -> ('a, 'b) arr -> ('c, 'd) arr

(** The gradient of the input, which is the last argument. The forward pass's [indices] save a search. *)
val max_pool_backward :
  ?out:('a, 'b) arr -> ?indices:indices -> grad_output:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** As {!max_pool_backward}. *)
val min_pool_backward :
  ?out:('a, 'b) arr -> ?indices:indices -> grad_output:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The gradient of {!avg_pool}. Only the dimensions of the input are read. *)
val avg_pool_backward : ?out:('a, 'b) arr -> grad_output:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The gradient of {!lp_pool}. *)
val lp_pool_backward :
  ?out:('a, 'b) arr -> p:float -> grad_output:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** Puts each value at its index in an array of [dims], with zeros elsewhere. *)
val max_unpool : ?out:('a, 'b) arr -> indices:indices -> dims:int array -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The gradient of {!max_unpool}'s values, with the dimensions of [indices], from that of its result. A value that a
    later equal index overwrote gets 0. *)
val max_unpool_backward : ?out:('a, 'b) arr -> indices:indices -> window -> ('a, 'b) arr -> ('a, 'b) arr
