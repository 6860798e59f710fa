open Bigarray
open Check
module Lazy_math = Owl_opencl_ndarray

let general_pooling () =
  let open Ndpool in
  let image = floats [| 1; 4; 4; 1 |] (List.init 16 float) and two = window ~kernel:[| 2; 2 |] () in
  let indices = Genarray.create int64 c_layout (pool_dims two image) in
  expect "max" (max_pool ~indices two image) [ 5.; 7.; 13.; 15. ];
  expect "indices" indices [ 5L; 7L; 13L; 15L ];
  expect "min" (min_pool two image) [ 0.; 2.; 8.; 10. ];
  expect "global lp" (lp_pool ~p:1. (adaptive ~output:[| 1; 1 |] ()) image) [ 120. ];
  expect "dilated" (max_pool (window ~kernel:[| 2; 2 |] ~stride:[| 1; 1 |] ~dilation:[| 2; 2 |] ()) image)
    [ 10.; 11.; 14.; 15. ];
  check "channels first"
    (pool_dims (window ~layout:Channels_first ~ceil_mode:true ~kernel:[| 3; 1 |] ()) image = [| 1; 4; 2; 1 |]);

  let row = floats [| 3; 1 |] [ 0.; 1.; 2. ] and kernel = [| 2 |] in
  expect "same upper" (avg_pool (window ~kernel ~padding:Same_upper ()) row) [ 0.5; 2. ];
  expect "same lower" (avg_pool (window ~kernel ~padding:Same_lower ()) row) [ 0.; 1.5 ];
  expect "counted pads" (avg_pool (window ~kernel ~padding:(Pad_ends ([| 0 |], [| 1 |])) ~count_padding:true ()) row)
    [ 0.5; 1. ];
  expect "sums" (avg_pool (window ~kernel ~padding:(Pad [| 1 |]) ~divisor:1 ()) row) [ 0.; 3. ];
  let indices = Genarray.create int64 c_layout [| 1; 2 |] in
  let bytes = array int8_unsigned [| 2; 2 |] [ 1; 200; 3; 4 ] in
  expect "bytes" (max_pool ~indices (window ~kernel ~index_whole_array:true ()) bytes) [ 3; 200 ];
  expect "whole-array indices" indices [ 2L; 1L ];

  let pair = floats [| 2; 1 |] [ 3.; 4. ] and grad_output = floats [| 1; 1 |] [ 10. ] and both = window ~kernel () in
  let indices = array int64 [| 1; 1 |] [ 0L ] in
  expect "max backward" (max_pool_backward ~grad_output both pair) [ 0.; 10. ];
  expect "min backward" (min_pool_backward ~indices ~grad_output both pair) [ 10.; 0. ];
  expect "avg backward" (avg_pool_backward ~grad_output both pair) [ 5.; 5. ];
  expect "lp backward" (lp_pool_backward ~p:1. ~grad_output both pair) [ 10.; 10. ];
  expect "unpool" (max_unpool ~indices ~dims:[| 2; 1 |] both grad_output) [ 10.; 0. ];
  let repeated = array int64 [| 3; 1 |] [ 1L; 4L; 1L ] and six = floats [| 6; 1 |] (List.init 6 float) in
  expect "unpool backward" (max_unpool_backward ~indices:repeated both six) [ 0.; 4.; 1. ];
  refused "out is [2 x 1], needs [3 x 1]" (fun () -> max_unpool_backward ~out:pair ~indices:repeated both six);
  check "out is the result" (avg_pool ~out:grad_output both pair == grad_output && values grad_output = [ 3.5 ]);

  refused "out is [3 x 1], needs [1 x 1]" (fun () -> max_pool ~out:row both pair);
  refused "indices is [1 x 1], needs [1 x 2 x 2 x 1]" (fun () -> max_pool ~indices two image);
  refused "out is [3 x 1], needs [2 x 1]" (fun () -> avg_pool_backward ~out:row ~grad_output both pair);
  expect "a refused output is untouched" row [ 0.; 1.; 2. ];
  refused "stride has 2 entries" (fun () -> window ~kernel ~stride:[| 1; 1 |] ());
  refused "kernel has 4 entries" (fun () -> window ~kernel:[| 1; 1; 1; 1 |] ());
  refused "lp_pool: " (fun () -> lp_pool ~p:2. (window ~kernel:[| 9 |] ()) pair);
  refused "max_pool: the kind must be" (fun () -> max_pool both (array int [| 2; 1 |] [ 1; 2 ]));
  refused "threads" (fun () -> set_threads (-1));
  refused "device" (fun () -> set_device (Array.length (devices ())))

let narrow_types () =
  let open Ndpool in
  let two = window ~kernel:[| 2 |] () and words = array int16_unsigned [| 4; 1 |] [ 65534; 65535; 0; 1 ] in
  let away = round_half_away two in
  expect "uint16" (max_pool two words) [ 65535; 1 ];
  expect "to even" (avg_pool two words) [ 65534; 0 ];
  expect "away" (avg_pool away words) [ 65535; 1 ];
  expect "away, lazily" Ndpool_expr.(to_ndarray int16_unsigned (avg_pool away (of_ndarray words))) [ 65535; 1 ];
  refused "NDPOOL_ROUND_HALF_AWAY" (fun () -> max_pool away words);

  (* Less the zero point, the means are -2.5 and 150. *)
  let bytes = array int8_unsigned [| 4; 1 |] [ 97; 98; 245; 255 ] and out = array int8_signed [| 2; 1 |] [ 0; 0 ] in
  let quantized ?out = avg_pool_quantized ?out ~input_scale:0.5 ~input_zero:100 in
  expect "rescaled" (quantized ~output_scale:1.5 ~output_zero:10 int8_unsigned two bytes) [ 9; 60 ];
  check "out is the result" (quantized ~out ~output_scale:0.5 ~output_zero:(-7) int8_signed away bytes == out);
  let into out output_scale output_zero input () = quantized ~out ~output_scale ~output_zero int8_signed two input in
  refused "output_scale is NaN" (into out nan 0 bytes);
  refused "output_zero is 128" (into out 1. 128 bytes);
  refused "output_zero: 4294967296 does not fit" (into out 1. (1 lsl 32) bytes);
  refused "input is uint16" (into out 1. 0 words);
  refused "out is [1 x 2], needs [2 x 1]" (into (reshape out [| 1; 2 |]) 1. 0 bytes);
  expect "quantized" out [ -10; 127 ]

let expressions () =
  let open Lazy_math in
  let numbers = floats [| 3 |] [ 1.; 4.; 16. ] in
  let x = of_ndarray numbers and y = of_ndarray (floats [| 2; 1 |] [ 1.; 2. ]) in
  let result = to_ndarray float64 (sub_scalar (div (sqrt x) y) (of_float 1.)) in
  check "broadcast" (Genarray.dims result = [| 2; 3 |]);
  expect "chain" result [ 0.; 1.; 3.; -0.5; 0.; 1. ];
  expect "pooled" (to_ndarray int32 (avg_pool (Ndpool.window ~kernel:[| 2 |] ()) (mul_scalar y (of_float 2.)))) [ 3l ];
  expect "no axes" (to_ndarray float32 (neg (of_ndarray (floats [||] [ 2. ])))) [ -2. ];

  let frozen = eval x in
  to_ndarray_into numbers (neg x);
  expect "a leaf is the array itself" (to_ndarray float32 x) [ -1.; -4.; -16. ];
  expect "eval has its own values" (to_ndarray float32 frozen) [ 1.; 4.; 16. ];

  refused "ndpool_expr_add" (fun () -> add x (of_ndarray (floats [| 2 |] [ 1.; 2. ])));
  refused "needs an array" (fun () -> max_pool (Ndpool.window ~kernel:[| 1 |] ()) (of_float 1.));
  refused "needs [3]" (fun () -> to_ndarray_into (floats [| 4 |] [ 0.; 0.; 0.; 0. ]) x)

(* A number in any place gives what an array of that number would. *)
let numbers () =
  let open Lazy_math in
  let binary =
    [ add; sub; mul; div; pow; min2; max2; fmod; hypot; atan2; atan2pi; add_scalar; sub_scalar; mul_scalar; div_scalar;
      pow_scalar; fmod_scalar; atan2_scalar; atan2pi_scalar ]
  in
  let computed x = values (to_ndarray float64 x) in
  let of_kind kind =
    let leaf list = of_ndarray (array kind [| List.length list |] list) in
    let x = leaf [ 0.5; 4. ] in
    expect "1 - x" (to_ndarray kind (sub (of_float 1.) x)) [ 0.5; -3. ];
    expect "a computed number" (to_ndarray kind (div (sqrt (add (of_float 3.) (of_float 1.))) x)) [ 4.; 0.5 ];
    binary |> List.iter (fun f ->
        check "a number on the left" (computed (f (of_float 0.7) x) = computed (f (leaf [ 0.7 ]) x));
        check "a number on the right" (computed (f x (of_float 0.7)) = computed (f x (leaf [ 0.7 ]))))
  in
  of_kind float32;
  of_kind float64;
  let wide number = of_ndarray (array float64 [| 1 |] [ number ]) in
  binary |> List.iter (fun f ->
      check "two numbers" (computed (f (of_float 0.7) (of_float 3.)) = computed (f (wide 0.7) (wide 3.))));
  [ erf; neg; sinpi; log1p; softplus ]
  |> List.iter (fun f -> check "one number" (computed (f (of_float 0.7)) = computed (f (wide 0.7))));
  let number = eval (neg (of_float 2.5)) in
  check "a number has no dimensions" (shape number = [||] && Genarray.get (to_ndarray int32 number) [||] = -2l)

let an_expression_keeps_its_array_and_then_lets_go () =
  let freed = ref false in
  let[@inline never] build () =
    let array = Genarray.create float32 c_layout [| 1_000_000 |] in
    Genarray.fill array 3.;
    Gc.finalise_last (fun () -> freed := true) array;
    Lazy_math.(sqr (of_ndarray array))
  in
  let[@inline never] use () =
    let x = build () in
    Gc.compact ();
    check "kept" ((not !freed) && Genarray.get (Lazy_math.to_ndarray float32 x) [| 999_999 |] = 9.)
  in
  use ();
  Gc.full_major ();
  check "let go" !freed

let resident_kibibytes () =
  let ps = Unix.open_process_in (Printf.sprintf "ps -o rss= -p %d" (Unix.getpid ())) in
  let line = input_line ps in
  check "ps" (Unix.close_process_in ps = WEXITED 0);
  int_of_string (String.trim line)

(* Each thread must also see its own error. *)
let churn rounds =
  let work id =
    for round = 1 to rounds do
      let array = Genarray.create float32 c_layout [| 64 |] in
      Genarray.fill array (float id);
      let doubled = Lazy_math.(eval (mul_scalar (of_ndarray array) (of_float 2.))) in
      if round mod 100 = 0 then Gc.minor ();
      if round mod 2500 = 0 then Gc.compact ();
      check "churned value" (Genarray.get (Lazy_math.to_ndarray float32 doubled) [| 63 |] = float (2 * id));
      if round mod 16 = 0 then
        refused (Printf.sprintf "[%d]" (70 + id)) (fun () ->
            Lazy_math.(add doubled (of_ndarray (Genarray.create float32 c_layout [| 70 + id |]))))
    done
  in
  let failure = ref None in
  List.init 4 (Thread.create (fun id -> try work id with error -> failure := Some error)) |> List.iter Thread.join;
  Option.iter raise !failure;
  Gc.compact ()

let reductions () =
  let module R = Ndpool_reduce in
  let x = floats [| 2; 3 |] [ 1.; 7.; 4.; 3.; 3.; 0. ] and pair = floats [| 2 |] [ 3.; -3. ] in
  expect "sum" (R.sum x) [ 18. ];
  expect "mean" (R.mean ~axes:[ -1 ] x) [ 4.; 2. ];
  expect "var" (R.var ~unbiased:true ~axes:[ 1 ] x) [ 9.; 3. ];
  expect "std" (R.std pair) [ 3. ];
  check "keep_axes" (Genarray.dims (R.max ~axes:[ 0 ] ~keep_axes:true x) = [| 1; 3 |]);
  expect "min" (R.min ~skip_nan:true (floats [| 2 |] [ nan; 2. ])) [ 2. ];
  expect "norm" (R.norm ~p:1. ~axes:[ 1 ] x) [ 12.; 6. ];
  expect "logsumexp" (R.logsumexp (floats [| 2 |] [ 5.; neg_infinity ])) [ 5. ];
  expect "sum_integers" (R.sum_integers (array int8_unsigned [| 2 |] [ 200; 100 ])) [ 300L ];
  expect "argmax" (R.argmax x) [ 1L; 0L ];
  expect "argmin" (R.argmin ~axis:0 x) [ 0L; 1L; 1L ];
  let best, places = R.topk ~k:2 x in
  expect "topk" best [ 7.; 4.; 3.; 3. ];
  expect "topk's indices" places [ 1L; 2L; 0L; 1L ];
  expect "softmax" (R.softmax (floats [| 2 |] [ 9.; 9. ])) [ 0.5; 0.5 ];
  expect "log_softmax" (R.log_softmax (floats [| 2 |] [ 0.; -200. ])) [ 0.; -200. ];
  expect "layer_norm" (R.layer_norm ~weight:pair ~bias:pair ~epsilon:0. pair) [ 6.; 0. ];
  expect "rms_norm" (R.rms_norm ~epsilon:0. pair) [ 1.; -1. ];
  refused "axes[0] is 2" (fun () -> R.sum ~axes:[ 2 ] x);
  refused "k is 1000000000000" (fun () -> R.topk ~k:1_000_000_000_000 x);
  refused "sum: out is [2]" (fun () -> R.sum ~out:pair x);
  let open Ndpool_expr in
  let x = of_ndarray x and pair = of_ndarray pair and expect name x = expect name (to_ndarray float32 x) in
  expect "a fused sum" (R.Expr.sum ~axes:[ 1 ] (where (gt x (of_float 2.)) x (of_float 0.))) [ 11.; 6. ];
  expect "lazy var" (R.Expr.var ~unbiased:true ~axes:[ 1 ] x) [ 9.; 3. ];
  expect "lazy layer_norm" (R.Expr.layer_norm ~bias:pair ~epsilon:0. pair) [ 4.; -4. ];
  expect "clamp" (clamp ~low:(-1.) ~high:2. pair) [ 2.; -1. ]

let filters () =
  let module F = Ndpool_filter in
  let x = floats [| 5 |] [ 1.; 7.; 4.; nan; 2. ] and clean = floats [| 3 |] [ 1.; 7.; 4. ] in
  let three = F.window ~skip_nan:true [| 3 |] and pairs = F.window ~trailing:true [| 2 |] in
  expect "max" (F.max three x) [ 7.; 7.; 7.; 4.; 2. ];
  expect "min" (F.min three x) [ 1.; 1.; 4.; 2.; 2. ];
  expect "median" (F.median (F.window ~border:Wrap ~skip_nan:true [| 3 |]) x) [ 2.; 4.; 5.5; 3.; 1.5 ];
  expect "sum" (F.sum (F.window ~border:(Constant 10.) [| 2 |]) clean) [ 11.; 8.; 11. ];
  check "min_count" (Float.is_nan (Genarray.get (F.mean (F.window ~min_count:2 [| 2 |]) clean) [| 0 |]));
  expect "mean" (F.mean ~round_half_away:true pairs (array int8_unsigned [| 2 |] [ 2; 3 ])) [ 2; 3 ];
  expect "std" (F.std pairs clean) [ 0.; 3.; 1.5 ];
  expect "var" (F.var ~unbiased:true (F.window ~border:Nearest [| 2 |]) clean) [ 0.; 18.; 4.5 ];
  expect "pad" (F.pad ~before:[| 2 |] ~after:[| 1 |] Mirror clean) [ 4.; 7.; 1.; 7.; 4.; 7. ];
  expect "flip" (F.flip clean) [ 4.; 7.; 1. ];
  let gap = floats [| 2; 1 |] [ nan; 3. ] in
  expect "skipping_nan" Ndpool.(avg_pool (skipping_nan (window ~kernel:[| 2 |] ())) gap) [ 3. ];
  refused "size[0] is -1" (fun () -> F.max (F.window [| -1 |]) x);
  refused "before[0] is -9" (fun () -> F.pad ~before:[| -9 |] ~after:[| 0 |] Wrap x);
  refused "after has 2 entries" (fun () -> F.pad ~before:[| 0 |] ~after:[| 0; 0 |] Wrap x)

let () =
  Flat.run ();
  Idioms.run ();
  general_pooling ();
  narrow_types ();
  expressions ();
  numbers ();
  reductions ();
  filters ();
  an_expression_keeps_its_array_and_then_lets_go ();
  churn 5_000;
  let before = resident_kibibytes () in
  churn 25_000;
  let growth = resident_kibibytes () - before in
  check (Printf.sprintf "memory grew by %d KiB" growth) (growth < 4096);
  Printf.printf "OCaml, %s: passed\n" (if Sys.backend_type = Native then "native" else "bytecode")
