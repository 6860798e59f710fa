open Bigarray
open Ndpool_base
open Private

type window
type padding = Valid | Pad of int array | Pad_ends of int array * int array | Same_upper | Same_lower

(* The constructors of these two have the numbers of ndpool.h. *)
type layout = Channels_last | Channels_first
type mode = Explicit | Upper | Lower | Adaptive

(* The fields of ndpool_window. An empty array leaves its default. *)
type fields = {
  rank : int;
  layout : layout;
  mode : mode;
  flags : int;
  kernel : int array;
  stride : int array;
  dilation : int array;
  pad_begin : int array;
  pad_end : int array;
  output : int array;
  divisor : int;
}

external pack : fields -> window = "ndpool_ml_window"

let defaults layout name axes =
  let rank = Array.length axes in
  if rank < 1 || rank > 3 then refuse_shape "window: %s has %d entries, needs 1 to 3" name rank;
  { rank; layout; mode = Explicit; flags = 0; divisor = 0;
    kernel = [||]; stride = [||]; dilation = [||]; pad_begin = [||]; pad_end = [||]; output = [||] }

let window ?(layout = Channels_last) ?stride ?dilation ?(padding = Valid) ?(ceil_mode = false) ?(count_padding = false)
    ?(divisor = 0) ?(index_whole_array = false) ~kernel () =
  let fields = defaults layout "kernel" kernel in
  let per_axis name axes =
    if Array.length axes <> fields.rank then
      refuse_shape "window: %s has %d entries, but kernel has %d" name (Array.length axes) fields.rank;
    axes
  in
  let optional name = Option.fold ~none:[||] ~some:(per_axis name) in
  let padded front back = { fields with pad_begin = per_axis "padding" front; pad_end = per_axis "padding" back } in
  let fields =
    match padding with
    | Valid -> fields
    | Pad both -> padded both both
    | Pad_ends (front, back) -> padded front back
    | Same_upper -> { fields with mode = Upper }
    | Same_lower -> { fields with mode = Lower }
  in
  let flags = Bool.to_int ceil_mode + (2 * Bool.to_int count_padding) + (4 * Bool.to_int index_whole_array) in
  let stride = optional "stride" stride and dilation = optional "dilation" dilation in
  pack { fields with flags; divisor; kernel; stride; dilation }

let adaptive ?(layout = Channels_last) ~output () =
  pack { (defaults layout "output" output) with mode = Adaptive; output }

external round_half_away : window -> window = "ndpool_ml_round_half_away"
external skipping_nan : window -> window = "ndpool_ml_skipping_nan"
external unpack : window -> fields = "ndpool_ml_window_fields"
external pooled_dims : window -> ('a, 'b) arr -> int array = "ndpool_ml_pool_dims"

let pool_dims window input = naming "pool_dims" (fun () -> pooled_dims window input)

let pp_window formatter window =
  let w = unpack window in
  let axes name values =
    if Array.for_all (Int.equal 0) values then []
    else [ name ^ " " ^ String.concat " x " (List.map string_of_int (Array.to_list values)) ]
  in
  let word is_set text = if is_set then [ text ] else [] and has bit = w.flags land bit <> 0 in
  [ axes "kernel" w.kernel; axes "adaptive" w.output; axes "stride" w.stride; axes "dilation" w.dilation;
    axes "pad in front" w.pad_begin; axes "pad behind" w.pad_end; word (w.mode = Upper) "same upper";
    word (w.mode = Lower) "same lower"; axes "divisor" [| w.divisor |]; word (has 1) "ceil mode";
    word (has 2) "count padding"; word (has 4) "index whole array"; word (has 16) "skipping NaN";
    word (has 128) "round half away"; [ (if w.layout = Channels_last then "channels last" else "channels first") ] ]
  |> List.concat |> String.concat ", " |> Format.pp_print_string formatter

type operation =
  | Max | Min | Avg | Lp | Max_backward | Min_backward | Avg_backward | Lp_backward | Unpool | Unpool_backward

external pool :
  operation -> window -> float -> ('a, 'b) arr * ('a, 'b) arr * indices option * ('a, 'b) arr option ->
  check:bool -> bool
  = "ndpool_ml_pool"

let forward name operation ?out ?indices ?(p = 0.) window input =
  naming name @@ fun () ->
  let check = Option.is_some out || Option.is_some indices in
  let out =
    match out with Some out -> out | None -> Genarray.create (Genarray.kind input) c_layout (pooled_dims window input)
  in
  if not (pool operation window p (out, input, indices, None) ~check) then begin
    let dims = pooled_dims window input in
    require_dims "pooling: out" out dims;
    Option.iter (fun indices -> require_dims "pooling: indices" indices dims) indices
  end;
  out

let with_indices name operation ?out window input =
  let indices = Genarray.create int64 c_layout (naming name (fun () -> pooled_dims window input)) in
  (forward name operation ?out ~indices window input, indices)

(* The operations whose result has dimensions that the caller knows. *)
let spread name operation ?out ?indices ?grad_output ?(p = 0.) ~dims window input =
  naming name @@ fun () ->
  let out = output "pooling: out" ?out (Genarray.kind input) dims in
  ignore (pool operation window p (out, input, indices, grad_output) ~check:false);
  out

let backward name operation ?out ?indices ?p grad_output window input =
  spread name operation ?out ?indices ~grad_output ?p ~dims:(Genarray.dims input) window input

let max_pool ?out ?indices window input = forward "max_pool" Max ?out ?indices window input
let min_pool ?out ?indices window input = forward "min_pool" Min ?out ?indices window input
let max_pool_with_indices ?out window input = with_indices "max_pool_with_indices" Max ?out window input
let min_pool_with_indices ?out window input = with_indices "min_pool_with_indices" Min ?out window input
let avg_pool ?out window input = forward "avg_pool" Avg ?out window input
let lp_pool ?out ~p window input = forward "lp_pool" Lp ?out ~p window input

external quantized : window -> float * int -> float * int -> ('c, 'd) arr -> ('a, 'b) arr -> unit
  = "ndpool_ml_avg_pool_quantized"

let avg_pool_quantized ?out ~input_scale ~input_zero ~output_scale ~output_zero kind window input =
  naming "avg_pool_quantized" @@ fun () ->
  let out = output "pooling: out" ?out kind (pooled_dims window input) in
  quantized window (input_scale, input_zero) (output_scale, output_zero) out input;
  out

let max_pool_backward ?out ?indices ~grad_output window input =
  backward "max_pool_backward" Max_backward ?out ?indices grad_output window input

let min_pool_backward ?out ?indices ~grad_output window input =
  backward "min_pool_backward" Min_backward ?out ?indices grad_output window input

let avg_pool_backward ?out ~grad_output window input =
  backward "avg_pool_backward" Avg_backward ?out grad_output window input

let lp_pool_backward ?out ~p ~grad_output window input =
  backward "lp_pool_backward" Lp_backward ?out ~p grad_output window input

let max_unpool ?out ~indices ~dims window input = spread "max_unpool" Unpool ?out ~indices ~dims window input

let max_unpool_backward ?out ~indices window grad_output =
  spread "max_unpool_backward" Unpool_backward ?out ~indices ~dims:(Genarray.dims indices) window grad_output
