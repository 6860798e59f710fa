(** Errors, arrays, files and settings. {!Ndpool} includes all of it. *)

(** {1 Errors} *)

(** A status of [ndpool.h], and the library's message. Every module of this package raises it. *)
exception Error of int * string

(** The kinds of fault, as in [try ... with Error (code, _) when Status.of_int code = File -> ...]. *)
module Status : sig
  type t =
    | Null  (** A required pointer is NULL. *)
    | Argument  (** An argument has a value that is never valid. *)
    | Kind  (** The kind of the elements is wrong, or not supported. *)
    | Shape  (** Dimensions do not fit each other or the function. *)
    | Range  (** An axis, an index or a value is out of range. *)
    | Overflow  (** A count does not fit its type. *)
    | Overlap  (** An output overlaps another. *)
    | Read_only  (** An output is read-only. *)
    | Memory  (** An allocation failed. *)
    | Device  (** A device does not exist, cannot do the work, or failed. *)
    | Internal  (** A fault in ndpool itself. *)
    | Fixed_storage  (** An array would have to grow. *)
    | File  (** The system could not open, read or write a file. *)
    | Other of int  (** A status of a later library. *)

  (** The status with which {!Error} was raised. *)
  val of_int : int -> t

  (** Its number in [ndpool.h]. *)
  val to_int : t -> int
end

(** {1 Arrays} *)

(** Any kind but [int] and [nativeint]. *)
type ('a, 'b) arr = ('a, 'b, Bigarray.c_layout) Bigarray.Genarray.t

(** The places of maxima or minima. *)
type indices = (int64, Bigarray.int64_elt) arr

(** Prints the values in aligned rows, then the kind and dimensions. A large array shows only the ends of its axes. *)
val pp : Format.formatter -> ('a, 'b) arr -> unit

(** [load_npy kind path] reads a file of NumPy's, which must hold that kind. A scalar has the dimensions [[|1|]]. *)
val load_npy : ('a, 'b) Bigarray.kind -> string -> ('a, 'b) arr

(** [save_npy path x] writes a file of NumPy's. A failure leaves an earlier file as it was. *)
val save_npy : string -> ('a, 'b) arr -> unit

(** {1 The process's settings} *)

(** The most threads that one call may use. 0 is automatic. *)
val set_threads : int -> unit

(** The names of the devices: the CPU, then those of OpenCL. *)
val devices : unit -> string array

(** Chooses where expressions are evaluated, by its place in {!devices}. *)
val set_device : int -> unit

(**/**)

(** [output name ?out kind dims] is [out] if it has [dims], or without it a new array. *)
val output : string -> ?out:('a, 'b) arr -> ('a, 'b) Bigarray.kind -> int array -> ('a, 'b) arr

(** For this package's own modules. *)
module Private : sig
  (** [naming name action] puts [name] in the place of the C function's, in an error of [action]. *)
  val naming : string -> (unit -> 'a) -> 'a

  (** Raises an error about dimensions. *)
  val refuse_shape : ('a, unit, string, 'b) format4 -> 'a

  (** [require_dims name array dims] refuses an array that has others. *)
  val require_dims : string -> ('a, 'b) arr -> int array -> unit
end
