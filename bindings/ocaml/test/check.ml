open Bigarray

let check name holds = if not holds then failwith name

let contains text part =
  let length = String.length part in
  let rec from i = i + length <= String.length text && (String.sub text i length = part || from (i + 1)) in
  from 0

let refused part action =
  match action () with
  | _ -> failwith ("no error about " ^ part)
  | exception Ndpool.Error (status, message) -> check (part ^ " in " ^ message) (status > 0 && contains message part)

let array kind dims values = reshape (genarray_of_array1 (Array1.of_array kind c_layout (Array.of_list values))) dims
let floats = array float32

let values array =
  let flat = reshape_1 array (Array.fold_left ( * ) 1 (Genarray.dims array)) in
  List.init (Array1.dim flat) (Array1.get flat)

let expect name array wanted = check name (values array = wanted)
