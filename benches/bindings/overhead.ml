(* The calls of overhead.cpp. Threads are linked, so that the runtime lock is real. *)

let report name call =
  let calls = 5_000 and best = ref infinity in
  for _ = 1 to 100 do
    let start = Sys.time () in
    for _ = 1 to calls do ignore (Sys.opaque_identity (call ())) done;
    best := min !best (Sys.time () -. start)
  done;
  Printf.printf "OCaml\t%s\t%f\n" name (!best *. 1e9 /. float calls)

let () =
  let zeros dims = Bigarray.(Genarray.init float32 c_layout dims (fun _ -> 0.)) in
  let image = zeros [| 1; 2; 2; 1 |] and out = zeros [| 1; 1; 1; 1 |] in
  let window = Ndpool.window ~kernel:[| 2; 2 |] () and leaf = Owl_opencl_ndarray.of_ndarray image in
  report "flat pooling" (fun () ->
      Owl_ndarray_pool.owl_float32_ndarray_maxpool_spatial image out 1 2 2 1 2 2 1 1 2 2 1 1 1);
  report "pooling" (fun () -> Ndpool.max_pool ~out window image);
  report "pooling, new result" (fun () -> Ndpool.max_pool window image);
  report "expression node" (fun () -> Owl_opencl_ndarray.exp leaf)
