(* Owl_ndarray_pool. The axes differ in size and kernel, so that swapped arguments show. *)

open Bigarray
open Check
open Owl_ndarray_pool

let valid = 1

let test_kind kind number ~unused_spatial ~unused_cuboid =
  let counting dims = array kind dims (List.init (Array.fold_left ( * ) 1 dims) (fun i -> number (float i))) in
  let expect name array wanted = expect name array (List.map number wanted) in
  let fresh dims = Genarray.create kind c_layout dims in
  let grad = array kind [| 4 |] (List.map number [ 2.; 4.; 6.; 8. ]) in

  (* 3 cols by 4 rows, a kernel of 1 by 2, and strides of 2. *)
  let input = counting [| 1; 3; 4; 1 |] and out = fresh [| 1; 2; 2; 1 |] and back = fresh [| 1; 3; 4; 1 |] in
  let argmax = Genarray.create int64 c_layout [| 1; 2; 2; 1 |] in
  let spatial pool = pool 1 3 4 1 1 2 2 2 2 2 in
  spatial (_owl_spatial_max_pooling kind input out) valid 1 1;
  expect "max spatial" out [ 1.; 3.; 9.; 11. ];
  spatial (_owl_spatial_avg_pooling kind input out) valid 1 1;
  expect "avg spatial" out [ 0.5; 2.5; 8.5; 10.5 ];
  _owl_spatial_max_pooling_argmax kind input out argmax 1 3 4 1 1 2 2 2 2 2 0 0;
  Check.expect "argmax" argmax [ 1L; 3L; 9L; 11L ];
  _owl_spatial_max_pooling_backward kind input grad back 1 3 4 1 1 2 2 2 2 2 0 0;
  expect "max spatial backward" back [ 0.; 2.; 0.; 4.; 0.; 0.; 0.; 0.; 0.; 6.; 0.; 8. ];
  let shared = [ 1.; 1.; 2.; 2.; 0.; 0.; 0.; 0.; 3.; 3.; 4.; 4. ] in
  _owl_spatial_avg_pooling_backward kind back grad 1 3 4 1 1 2 2 2 2 2 0 0;
  expect "avg spatial backward" back shared;
  let back = fresh [| 12 |] in
  unused_spatial (fresh [| 0 |]) grad back 1 3 4 1 1 2 2 2 2 2 0 0;
  expect "three-array spatial backward" back shared;

  (* 1 col, 3 rows and 4 dpts, a kernel of 1 by 1 by 2, and strides of 1, 2 and 2. *)
  let input = counting [| 1; 1; 3; 4; 1 |] and out = fresh [| 1; 1; 2; 2; 1 |] in
  let cuboid pool = pool 1 1 3 4 1 1 1 2 1 2 2 in
  cuboid (_owl_cuboid_max_pooling kind input out) 2 2 1 valid;
  expect "max cuboid" out [ 1.; 3.; 9.; 11. ];
  cuboid (_owl_cuboid_avg_pooling kind input out) 2 2 1 valid;
  expect "avg cuboid" out [ 0.5; 2.5; 8.5; 10.5 ];
  cuboid (_owl_cuboid_max_pooling_backward kind input grad back) 1 2 2 valid;
  expect "max cuboid backward" back [ 0.; 2.; 0.; 4.; 0.; 0.; 0.; 0.; 0.; 6.; 0.; 8. ];
  cuboid (_owl_cuboid_avg_pooling_backward kind back grad) 1 2 2 valid;
  expect "avg cuboid backward" back shared;
  Genarray.fill back (number 9.);
  cuboid (unused_cuboid (fresh [| 0 |]) grad back) 1 2 2 valid;
  expect "three-array cuboid backward" back shared

let errors () =
  let input = floats [| 1; 2; 2; 1 |] [ 1.; 2.; 3.; 4. ] and out = floats [| 1 |] [ 7. ] in
  refused "float64_maxpool_spatial" (fun () ->
      owl_float64_ndarray_maxpool_spatial input out 1 2 2 1 2 2 1 1 2 2 valid 1 1);
  refused "float32_maxpool_spatial" (fun () ->
      owl_float32_ndarray_maxpool_spatial input out 1 9 2 1 2 2 1 1 2 2 valid 1 1);
  refused "does not fit" (fun () ->
      owl_float32_ndarray_maxpool_spatial input out ((1 lsl 32) + 1) 2 2 1 2 2 1 1 2 2 valid 1 1);
  expect "a refused call writes nothing" out [ 7. ];
  check "an integer kind" (match _owl_spatial_max_pooling int32 with _pool -> false | exception Failure _ -> true)

let run () =
  let complex re = { Complex.re; im = re } in
  test_kind float32 Fun.id ~unused_spatial:_owl_float32_ndarray_avgpool_spatial_backward
    ~unused_cuboid:_owl_float32_ndarray_avgpool_cuboid_backward;
  test_kind float64 Fun.id ~unused_spatial:_owl_float64_ndarray_avgpool_spatial_backward
    ~unused_cuboid:_owl_float64_ndarray_avgpool_cuboid_backward;
  test_kind complex32 complex ~unused_spatial:_owl_complex32_ndarray_avgpool_spatial_backward
    ~unused_cuboid:_owl_complex32_ndarray_avgpool_cuboid_backward;
  test_kind complex64 complex ~unused_spatial:_owl_complex64_ndarray_avgpool_spatial_backward
    ~unused_cuboid:_owl_complex64_ndarray_avgpool_cuboid_backward;
  errors ()
