include Ndpool_expr

let ( + ) = add and ( - ) = sub and ( * ) = mul and ( / ) = div and ( ** ) = pow and ( ~- ) = neg
let ( +$ ) x a = add x (of_float a)
let ( -$ ) x a = sub x (of_float a)
let ( *$ ) x a = mul x (of_float a)
let ( /$ ) x a = div x (of_float a)
let ( **$ ) x a = pow x (of_float a)
let ( <. ) = lt and ( <=. ) = le and ( >. ) = gt and ( >=. ) = ge and ( =. ) = eq and ( <>. ) = ne
