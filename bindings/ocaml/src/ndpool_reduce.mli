(** Reductions along axes, softmax and norms. Some names are also the standard library's, so do not open this module.

    A negative axis counts from the end. Each function returns [out], which must have the result's dimensions, or without
    it a new array. *)

type ('a, 'b) arr = ('a, 'b) Ndpool_base.arr

(** {1 Statistics}

    They reduce [axes], or by default all, and a result with no axis left has the dimensions [[|1|]]. With [skip_nan], NaN
    is a missing value. With [keep_axes], the reduced axes stay, with size 1. *)

(** Of floats or complex numbers. *)
val sum : ?out:('a, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr -> ('a, 'b) arr

(** It is exact, and then saturates. *)
val sum_integers : ?out:Ndpool_base.indices -> ?axes:int list -> ?keep_axes:bool -> ('a, 'b) arr -> Ndpool_base.indices

(** A mean of integers rounds halves to even, unless [round_half_away]. *)
val mean :
  ?round_half_away:bool -> ?out:('a, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr ->
  ('a, 'b) arr

(** NaN wins, unless it is skipped. *)
val max : ?out:('a, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr -> ('a, 'b) arr

(** As {!max}. *)
val min : ?out:('a, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr -> ('a, 'b) arr

(** The variance. If [unbiased], it divides by the count less 1. *)
val var :
  ?unbiased:bool -> ?out:(float, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> (float, 'b) arr ->
  (float, 'b) arr

(** The square root of {!var}. *)
val std :
  ?unbiased:bool -> ?out:(float, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> (float, 'b) arr ->
  (float, 'b) arr

(** [log (sum (exp x))], without overflow on the way. *)
val logsumexp :
  ?out:(float, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> (float, 'b) arr -> (float, 'b) arr

(** [p] is above 0, or [infinity], and by default 2. *)
val norm :
  ?p:float -> ?out:(float, 'b) arr -> ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> (float, 'b) arr ->
  (float, 'b) arr

(** {1 Along one axis, by default the last} *)

(** The index of the first largest value, or -1 if all are skipped. *)
val argmax : ?out:Ndpool_base.indices -> ?axis:int -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr -> Ndpool_base.indices

(** As {!argmax}. *)
val argmin : ?out:Ndpool_base.indices -> ?axis:int -> ?skip_nan:bool -> ?keep_axes:bool -> ('a, 'b) arr -> Ndpool_base.indices

(** The [k] largest values, the largest first, and their indices. *)
val topk : ?axis:int -> k:int -> ('a, 'b) arr -> ('a, 'b) arr * Ndpool_base.indices

(** [exp x / sum (exp x)]. *)
val softmax : ?out:(float, 'b) arr -> ?axis:int -> (float, 'b) arr -> (float, 'b) arr

(** The logarithm of {!softmax}. *)
val log_softmax : ?out:(float, 'b) arr -> ?axis:int -> (float, 'b) arr -> (float, 'b) arr

(** {1 Over the last [naxes] axes, by default one}

    [weight] and [bias] have the dimensions of those axes. [epsilon] is by default 1e-5. *)

(** [(x - mean) / sqrt (variance + epsilon) * weight + bias]. *)
val layer_norm :
  ?out:(float, 'b) arr -> ?naxes:int -> ?weight:(float, 'b) arr -> ?bias:(float, 'b) arr -> ?epsilon:float ->
  (float, 'b) arr -> (float, 'b) arr

(** [x / sqrt (mean (x * x) + epsilon) * weight]. *)
val rms_norm :
  ?out:(float, 'b) arr -> ?naxes:int -> ?weight:(float, 'b) arr -> ?epsilon:float -> (float, 'b) arr -> (float, 'b) arr

(** The lazy forms. The elementwise steps that feed a statistic are fused into it. A sum of integers is int64. *)
module Expr : sig
  type t = Ndpool_expr.t
  type reduction = ?axes:int list -> ?skip_nan:bool -> ?keep_axes:bool -> t -> t

  val sum : reduction
  val mean : ?round_half_away:bool -> reduction
  val max : reduction
  val min : reduction
  val var : ?unbiased:bool -> reduction
  val std : ?unbiased:bool -> reduction
  val logsumexp : reduction
  val norm : ?p:float -> reduction
  val softmax : ?axis:int -> t -> t
  val log_softmax : ?axis:int -> t -> t
  val layer_norm : ?naxes:int -> ?weight:t -> ?bias:t -> ?epsilon:float -> t -> t
  val rms_norm : ?naxes:int -> ?weight:t -> ?epsilon:float -> t -> t
end
