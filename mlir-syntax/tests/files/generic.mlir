// All in generic form, as other tools write it.
"builtin.module"() ({
  "func.func"() <{sym_name = "twice", function_type = (i32) -> i32}> ({
  ^bb0(%x : i32):
    %one = "arith.constant"() <{value = 1 : i32}> : () -> i32
    // Folds to 2.
    %two = "arith.addi"(%one, %one) : (i32, i32) -> i32
    %y = "arith.muli"(%two, %x) : (i32, i32) -> i32
    "func.return"(%y) : (i32) -> ()
  }) : () -> ()
  "func.func"() <{sym_name = "main", function_type = (i32) -> i32}> ({
  ^bb0(%x : i32):
    %y = "func.call"(%x) <{callee = @twice}> : (i32) -> i32
    "func.return"(%y) : (i32) -> ()
  }) : () -> ()
}) : () -> ()
