(** {!Ndpool_flat_types} under the name of Owl's module. *)

include module type of struct include Ndpool_flat_types end
