(** {!Ndpool_expr} with infix operators. They hide those of integers, so open this module locally. *)

include module type of struct include Ndpool_expr end

(** {1 Two expressions, which broadcast} *)

(** {!add}. *)
val ( + ) : t -> t -> t

(** {!sub}. *)
val ( - ) : t -> t -> t

(** {!mul}. *)
val ( * ) : t -> t -> t

(** {!div}. *)
val ( / ) : t -> t -> t

(** {!pow}. *)
val ( ** ) : t -> t -> t

(** {!neg}, written [-x]. *)
val ( ~- ) : t -> t

(** {1 An expression and a number} *)

(** {!add} with a number. *)
val ( +$ ) : t -> float -> t

(** {!sub} with a number. *)
val ( -$ ) : t -> float -> t

(** {!mul} with a number. *)
val ( *$ ) : t -> float -> t

(** {!div} with a number. *)
val ( /$ ) : t -> float -> t

(** {!pow} with a number. *)
val ( **$ ) : t -> float -> t

(** {1 Comparisons, which give 1 or 0} *)

(** {!lt}. *)
val ( <. ) : t -> t -> t

(** {!le}. *)
val ( <=. ) : t -> t -> t

(** {!gt}. *)
val ( >. ) : t -> t -> t

(** {!ge}. *)
val ( >=. ) : t -> t -> t

(** {!eq}. *)
val ( =. ) : t -> t -> t

(** {!ne}. *)
val ( <>. ) : t -> t -> t
