(* One program uses every module of ndpool.core, and other modules that have Owl's names. *)

open Bigarray

let () =
  assert (
    [ Owl_core_types.origin; Owl_ndarray_pool.origin; Owl_opencl_ndarray.origin ]
    = [ "Owl_core_types"; "Owl_ndarray_pool"; "Owl_opencl_ndarray" ]);
  let image : _ Ndpool_flat_types.owl_arr = Genarray.init float32 c_layout [| 1; 1; 2; 1 |] (fun i -> float i.(2)) in
  let pooled = Ndpool.(max_pool (window ~kernel:[| 1; 2 |] ())) image in
  assert (pooled.{0, 0, 0, 0} = 1.);
  Ndpool_flat.owl_float32_ndarray_avgpool_spatial image pooled 1 1 2 1 1 2 1 1 1 1 1 1 1;
  assert (Ndpool_expr.(to_ndarray float32 (sub (of_float 2.) (of_ndarray pooled))).{0, 0, 0, 0} = 1.5);
  print_endline "OCaml, beside Owl's names: passed"
