open Bigarray

exception Error of int * string

let () =
  Callback.register_exception "Ndpool.Error" (Error (0, ""));
  Printexc.register_printer (function Error (_, message) -> Some ("Ndpool.Error: " ^ message) | _ -> None)

module Status = struct
  type t =
    | Null | Argument | Kind | Shape | Range | Overflow | Overlap | Read_only | Memory | Device | Internal
    | Fixed_storage | File | Other of int

  (* In the order of ndpool.h, from 1. *)
  let numbered =
    List.mapi (fun place status -> (status, place + 1))
      [ Null; Argument; Kind; Shape; Range; Overflow; Overlap; Read_only; Memory; Device; Internal; Fixed_storage; File ]

  let of_int code = List.find_opt (fun (_, number) -> number = code) numbered |> Option.fold ~none:(Other code) ~some:fst
  let to_int = function Other code -> code | status -> List.assoc status numbered
end

type ('a, 'b) arr = ('a, 'b, c_layout) Genarray.t
type indices = (int64, int64_elt) arr

module Private = struct
  let naming name action =
    try action ()
    with Error (status, message) ->
      let colon = Option.value (String.index_opt message ':') ~default:0 in
      raise (Error (status, name ^ String.sub message colon (String.length message - colon)))

  let refuse_shape format = Printf.ksprintf (fun message -> raise (Error (Status.to_int Shape, message))) format

  let require_dims name array dims =
    let actual = Genarray.dims array in
    if not (Array.length actual = Array.length dims && Array.for_all2 Int.equal actual dims) then
      let show dims = String.concat " x " (List.map string_of_int (Array.to_list dims)) in
      refuse_shape "%s is [%s], needs [%s]" name (show actual) (show dims)
end

let output name ?out kind dims =
  match out with
  | None -> Genarray.create kind c_layout dims
  | Some out -> Private.require_dims name out dims; out

external format : ('a, 'b) arr -> string = "ndpool_ml_format"

let pp formatter x =
  let lines = String.split_on_char '\n' (Private.naming "pp" (fun () -> format x)) in
  Format.(fprintf formatter "@[<v>%a@]" (pp_print_list pp_print_string) lines)

(* A tensor of the library's, which holds a file's values until they are in a Bigarray. *)
type loaded

external load : ('a, 'b) kind -> string -> loaded = "ndpool_ml_load"
external loaded_dims : loaded -> int array = "ndpool_ml_loaded_dims"
external copy_loaded : loaded -> ('a, 'b) arr -> unit = "ndpool_ml_copy_loaded"
external release : loaded -> unit = "ndpool_ml_release_loaded"
external save : string -> ('a, 'b) arr -> unit = "ndpool_ml_save"

let load_npy kind path =
  Private.naming "load_npy" @@ fun () ->
  let loaded = load kind path in
  Fun.protect ~finally:(fun () -> release loaded) @@ fun () ->
  let out = Genarray.create kind c_layout (loaded_dims loaded) in
  copy_loaded loaded out;
  out

let save_npy path x = Private.naming "save_npy" (fun () -> save path x)

external threads : int -> unit = "ndpool_ml_set_threads"
external device : int -> unit = "ndpool_ml_set_device"
external devices : unit -> string array = "ndpool_ml_devices"

let set_threads count = Private.naming "set_threads" (fun () -> threads count)
let set_device place = Private.naming "set_device" (fun () -> device place)
