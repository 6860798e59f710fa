(** Filters, padding and flipping. Some names are also the standard library's, so do not open this module.

    Each function returns [out], which must have the result's dimensions, or without it a new array. *)

type ('a, 'b) arr = ('a, 'b) Ndpool_base.arr

(** What lies left of [a b c d]. *)
type border =
  | Shrink  (** Nothing: a window there holds fewer values. *)
  | Constant of float
  | Nearest  (** [a a a] *)
  | Reflect  (** [c b a] *)
  | Mirror  (** [d c b] *)
  | Wrap  (** [b c d] *)

type window

(** A window with these sizes along the leading axes, of which up to three may be above 1. It is centred on its element,
    or if [trailing] ends there. The border is [Shrink] by default. With [skip_nan], NaN is a missing value. A window with
    fewer than [min_count] values gives NaN. *)
val window : ?border:border -> ?trailing:bool -> ?skip_nan:bool -> ?min_count:int -> int array -> window

(** {1 Filters} The result has the dimensions of the input. *)

(** NaN wins, unless it is skipped. *)
val max : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** As {!max}. *)
val min : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** A sum of integers saturates. *)
val sum : ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** A mean of integers rounds halves to even, unless [round_half_away]. *)
val mean : ?round_half_away:bool -> ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** The variance. If [unbiased], it divides by the count less 1. *)
val var : ?unbiased:bool -> ?out:(float, 'b) arr -> window -> (float, 'b) arr -> (float, 'b) arr

(** The square root of {!var}. *)
val std : ?unbiased:bool -> ?out:(float, 'b) arr -> window -> (float, 'b) arr -> (float, 'b) arr

(** That of an even count is the {!mean} of the middle two. *)
val median : ?round_half_away:bool -> ?out:('a, 'b) arr -> window -> ('a, 'b) arr -> ('a, 'b) arr

(** {1 Copies} *)

(** [before] and [after] have an entry for each dimension. The border cannot be [Shrink]. *)
val pad : ?out:('a, 'b) arr -> before:int array -> after:int array -> border -> ('a, 'b) arr -> ('a, 'b) arr

(** Reverses [axes], or by default all. A negative axis counts from the end. *)
val flip : ?out:('a, 'b) arr -> ?axes:int list -> ('a, 'b) arr -> ('a, 'b) arr
