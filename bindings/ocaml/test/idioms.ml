(* Operators, printing, statuses, files, and arrays of no dimensions. *)

open Bigarray
open Check
open Ndpool

let operators () =
  let x = Math.of_ndarray (floats [| 2 |] [ 1.; 4. ]) and expect name x = expect name (Math.to_ndarray float32 x) in
  expect "expressions" Math.((x * x) - (x / sqrt x) + -(x ** x)) [ -1.; -242. ];
  expect "numbers" Math.((x *$ 3. +$ 1. -$ 2.) **$ 2. /$ 4.) [ 1.; 30.25 ];
  let one = Math.of_float 1. in
  List.iter2 (expect "a comparison")
    Math.[ x <. one; x <=. one; x >. one; x >=. one; x =. one; x <>. one ]
    [ [ 0.; 0. ]; [ 1.; 0. ]; [ 0.; 1. ]; [ 1.; 1. ]; [ 1.; 0. ]; [ 0.; 1. ] ]

let printing () =
  let x = floats [| 2; 2 |] [ 1.5; 2.; 30.; 4. ] in
  check "pp" (Format.asprintf "x = %a" pp x = "x = [[1.5,   2],\n     [ 30,   4]]\n    float32 [2 x 2]");
  let w = skipping_nan (window ~kernel:[| 3; 3 |] ~stride:[| 2; 1 |] ~padding:Same_upper ()) in
  check "pp_window"
    (Format.asprintf "%a" pp_window w = "kernel 3 x 3, stride 2 x 1, same upper, skipping NaN, channels last")

let status_of action = match action () with _ -> None | exception Error (code, _) -> Some (Status.of_int code)

let files () =
  let path = Filename.temp_file "ndpool" ".npy" in
  save_npy path (array int16_unsigned [| 1; 2 |] [ 1; 65535 ]);
  let back = load_npy int16_unsigned path in
  check "a round trip" (Genarray.dims back = [| 1; 2 |] && values back = [ 1; 65535 ]);
  refused "load_npy: the kind is float32, but" (fun () -> load_npy float32 path);
  check "Kind" (status_of (fun () -> load_npy float32 path) = Some Kind);
  refused "NUL" (fun () -> save_npy (path ^ "\000x") back);
  Sys.remove path;
  check "File" (status_of (fun () -> load_npy float32 path) = Some File);
  check "Other" Status.(of_int 99 = Other 99 && to_int File = 13)

let no_dimensions () =
  let scalar = floats [||] [ 2. ] and vector = floats [| 1 |] [ 0. ] in
  let x = Math.of_ndarray scalar in
  let result = Math.(to_ndarray float32 (eval (where x (neg x * x +$ 1.) x))) in
  check "lazily" (Genarray.get result [||] = -3. && Math.(shape (x + of_ndarray vector)) = [| 1 |]);
  check "at once" (List.for_all (fun y -> Genarray.get y [||] = 2.) [ Reduce.sum scalar; Filter.flip scalar ]);
  Math.to_ndarray_into vector x;
  expect "into a vector of one" vector [ 2. ]

let run () =
  operators ();
  printing ();
  files ();
  no_dimensions ();
  let best, places = max_pool_with_indices (window ~kernel:[| 2 |] ()) (floats [| 4; 1 |] [ 1.; 2.; 4.; 3. ]) in
  check "indices" (values best = [ 2.; 4. ] && values places = [ 1L; 2L ])
