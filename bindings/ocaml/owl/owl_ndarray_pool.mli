(** {!Ndpool_flat} under the name of Owl's module. *)

include module type of struct include Ndpool_flat end
