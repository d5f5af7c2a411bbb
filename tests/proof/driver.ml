(* Runs the extracted definitions for tie.py. Each line of input is a graph and its decodes, as
   nested lists with integers in binary. Each line of output is their results, as JSON. *)
open Proved
module List = Stdlib.List
module String = Stdlib.String

type tree = Word of Stdlib.String.t | Items of tree list

let parse (line : String.t) : tree =
  let add (item : tree) = function top :: below -> (item :: top) :: below | [] -> failwith "a ) too many" in
  let read (lists : tree list list) (word : String.t) =
    match (word, lists) with
    | "(", _ -> [] :: lists
    | ")", top :: below -> add (Items (List.rev top)) below
    | _ -> add (Word word) lists
  in
  List.hd (List.hd (List.fold_left read [ [] ] (String.split_on_char ' ' line)))

let malformed (what : String.t) = failwith ("malformed " ^ what)

let integer : tree -> z = function
  | Word "0" -> Z0
  | Word text ->
      let start = String.index text '1' + 1 in
      let digits = String.sub text start (String.length text - start) in
      let magnitude = String.fold_left (fun p digit -> if digit = '1' then XI p else XO p) XH digits in
      if text.[0] = '-' then Zneg magnitude else Zpos magnitude
  | Items _ -> malformed "integer"

let rec digits_of : positive -> String.t = function
  | XH -> "1"
  | XO p -> digits_of p ^ "0"
  | XI p -> digits_of p ^ "1"

let binary : z -> String.t = function Z0 -> "0" | Zpos p -> digits_of p | Zneg p -> "-" ^ digits_of p
let natural (t : tree) : n = Z.to_N (integer t)
let positive (t : tree) : positive = Z.to_pos (integer t)
let position (t : tree) : nat = Z.to_nat (integer t)
let list (item : tree -> 'a) : tree -> 'a list = function Items l -> List.map item l | Word _ -> malformed "list"

let list1 (item : tree -> 'a) (t : tree) : 'a list1 =
  match list item t with first :: others -> { first; others } | [] -> malformed "list, which is empty"

let rounding (t : tree) : rounding =
  match t with Word "0" -> Floor | Word "1" -> HalfUp | Word "10" -> HalfEven | _ -> malformed "rounding"

let pair (left : tree -> 'a) (right : tree -> 'b) : tree -> 'a * 'b = function
  | Items [ a; b ] -> (left a, right b)
  | _ -> malformed "pair"

let interval (t : tree) : interval = let lo, hi = pair integer integer t in { lo; hi }
let size (t : tree) : size = let height, width = pair integer integer t in { height; width }

let requant : tree -> requant = function
  | Items [ m; s; r; pre; post ] ->
      { multiplier = integer m; shift = natural s; mode = rounding r; pre = integer pre; post = integer post }
  | _ -> malformed "requantisation"

let tap : tree -> tap = function
  | Items [ c; i; j; w ] -> { tap_channel = integer c; tap_row = integer i; tap_column = integer j; weight = integer w }
  | _ -> malformed "tap"

let kernel (t : tree) : kernel = let taps, kernel_requant = pair (list1 tap) requant t in { taps; kernel_requant }

let axis : tree -> axis = function
  | Items [ k; s; p; o ] -> { extent = integer k; stride = positive s; padding = integer p; output_padding = integer o }
  | _ -> malformed "axis"

let operand : tree -> operand = function
  | Items [ Word "0"; v ] -> Constant (integer v)
  | Items [ Word "1"; v ] -> Scalar (position v)
  | _ -> malformed "operand"

let operator (name : String.t) (parameters : tree list) : operator =
  match (name, parameters) with
  | "conv", [ rows; columns; kernels ] -> Conv (axis rows, axis columns, list1 kernel kernels)
  | "conv_transpose", [ rows; columns; kernels ] -> ConvTranspose (axis rows, axis columns, list1 kernel kernels)
  | "gram", [ group; s; r ] -> Gram (positive group, natural s, rounding r)
  | "apply", [ group; s; r ] -> Apply (positive group, natural s, rounding r)
  | "rescale", [ block ] -> Rescale (list1 requant block)
  | "chscale", [ scalar; table; s; r ] -> Chscale (position scalar, list1 (list1 integer) table, natural s, rounding r)
  | "mul", [ block; r ] -> Mul (list1 (pair integer natural) block, rounding r)
  | "lut16", [ table ] ->
      let entries = Array.of_list (list integer table) in
      Lut16 (fun index -> entries.(int_of_string ("0b" ^ binary index)))
  | "add", [] -> Add
  | "chunk_add", [] -> ChunkAdd
  | "clamp", [ l; h ] -> Clamp (integer l, integer h)
  | "relu", [] -> Relu
  | "abs", [] -> Abs
  | "leaky", [ slope; f ] -> Leaky (integer slope, natural f)
  | "fill", [ value ] -> Fill (operand value)
  | "concat", [] -> Concat
  | "split", [ start; _count ] -> Split (integer start)
  | "pixel_shuffle", [ r ] -> PixelShuffle (positive r)
  | "pixel_unshuffle", [ r ] -> PixelUnshuffle (positive r)
  | "pad_rep", [ m ] -> PadRep (positive m)
  | "crop", [ top; left; rows; columns ] -> Crop (operand top, operand left, operand rows, operand columns)
  | "crop_to", [] -> CropTo
  | "subpos_split", [ corner ] -> SubposSplit (integer corner)
  | "subpos_merge", order -> SubposMerge (List.map integer order)
  | "igdn", [ gf; frac; rows ] ->
      let channel t = let gammas, igdn_beta = pair (list integer) integer t in { gammas; igdn_beta } in
      Igdn (natural gf, natural frac, list1 channel rows)
  | "layernorm_c", [ eps; rows ] ->
      LayernormC (positive eps, list1 (fun t -> let gamma, beta = pair integer integer t in { gamma; beta }) rows)
  | "l2norm", [ eps ] -> L2norm (positive eps)
  | "softmax", [] -> Softmax
  | "sigmoid", [] -> Sigmoid
  | "elu", [ alpha ] -> Elu (integer alpha)
  | _ -> malformed name

let policy : tree -> policy = function
  | Items [ Word "0"; _ ] -> Derived
  | Items [ Word "1"; range ] -> Saturate (interval range)
  | Items [ Word "10"; range ] -> Check (interval range)
  | _ -> malformed "policy"

let source : tree list -> source = function
  | [ Word "input"; number; largest ] -> Input (position number, size largest)
  | Word name :: index :: inputs :: parameters -> Node (integer index, operator name parameters, list1 integer inputs)
  | _ -> malformed "source"

let step : tree -> step = function
  | Items (id :: channels :: declared :: rest) ->
      { tensor_id = integer id; step_channels = integer channels; step_policy = policy declared; source_of = source rest }
  | _ -> malformed "step"

let tensor : tree -> tensor = function
  | Items [ channels; sides; data ] -> { channels = integer channels; size_of = size sides; data = list1 integer data }
  | _ -> malformed "tensor"

let json_list (parts : String.t list) : String.t = "[" ^ String.concat "," parts ^ "]"
let json_integers (vs : z list) : String.t = json_list (List.map (fun v -> "\"" ^ binary v ^ "\"") vs)

(* Each place, with its number and the two ends that `stated` gives. *)
let json_intervals (entries : certificate) : String.t =
  let json (p : place) =
    let name, number =
      match p with
      | Tensor id -> ("tensor", id)
      | Result id -> ("result", id)
      | Intermediate (node, key) -> (String.of_seq (List.to_seq key), node)
    in
    let { lo; hi } = Option.get (stated entries p) in
    json_list [ "\"" ^ name ^ "\""; json_integers [ number; lo; hi ] ]
  in
  json_list (List.map json (List.sort_uniq Stdlib.compare (List.map Stdlib.fst entries)))

let json_decode (g : graph) (outputs : z list) ((inputs, scalars) : tensor list * z list) : String.t =
  match decode g inputs scalars with
  | _, None -> "null"
  | computed, Some tensors ->
      let json (t : tensor) = json_integers (t.channels :: t.size_of.height :: t.size_of.width :: items t.data) in
      json_list
        [ json_list (List.map (fun id -> json (tensors id)) outputs);
          json_intervals (List.map (fun (p, q) -> (p, reach q)) computed) ]

let answer : tree -> String.t = function
  | Items [ ranges; steps; outputs; decodes ] ->
      let g = { scalar_ranges = list interval ranges; steps = list step steps } in
      let decoded = List.map (json_decode g (list integer outputs)) (list (pair (list tensor) (list integer)) decodes) in
      json_list (Option.fold ~none:"null" ~some:json_intervals (certify g) :: decoded)
  | _ -> malformed "request"

let () =
  try
    while true do
      print_endline (answer (parse (read_line ())))
    done
  with End_of_file -> ()
