(** {!Ndpool_expr} under the name of Owl's module. *)

include Ndpool_expr
