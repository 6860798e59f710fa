(** Pooling, filters, reductions and math on Bigarrays, where they lie. Other threads run while a kernel does. *)

(** [Error], [Status], [pp], [load_npy], [save_npy], and the process's settings. *)
include module type of struct include Ndpool_base end

(** [window], [pp_window], [max_pool] and the other poolings, and their gradients. *)
include module type of struct include Ndpool_pool end

(** Elementwise functions and infix operators, as in [Math.(to_ndarray float32 (sqrt (of_ndarray x) *$ 2.))]. *)
module Math = Ndpool_math

(** Reductions along axes, softmax and norms. *)
module Reduce = Ndpool_reduce

(** Moving maxima, means, variances and medians; padding and flipping. *)
module Filter = Ndpool_filter
