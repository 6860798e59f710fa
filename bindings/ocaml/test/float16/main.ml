(* What needs OCaml 5.2: float16, and domains. *)

open Bigarray

let () =
  let halves = reshape (genarray_of_array1 (Array1.of_array float16 c_layout [| 1.; 2.; 0.5; 65504. |])) [| 4; 1 |] in
  let pool () = Ndpool.(avg_pool (window ~kernel:[| 2 |] ()) halves) in
  let domains = List.init 2 (fun _ -> Domain.spawn (fun () -> Format.asprintf "%a" Ndpool.pp (pool ()))) in
  List.iter (fun domain -> assert (Domain.join domain = "[[  1.5],\n [32750]]\nfloat16 [2 x 1]")) domains;
  print_endline "OCaml 5, float16: passed"
