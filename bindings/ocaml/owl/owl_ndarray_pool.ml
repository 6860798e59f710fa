(** {!Ndpool_flat} under the name of Owl's module. *)

include Ndpool_flat
