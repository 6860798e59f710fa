(** {!Ndpool_expr} under the name of Owl's module. *)

include module type of struct include Ndpool_expr end
