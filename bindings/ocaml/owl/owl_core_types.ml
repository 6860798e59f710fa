(** {!Ndpool_flat_types} under the name of Owl's module. *)

include Ndpool_flat_types
