// RUN: toy-opt %s --split-input-file --verify-diagnostics --convert-toy-to-llvm

toy.program {
  // expected-error @+1 {{uses 'x', which is not declared}}
  %0 = toy.load "x" : i32
  toy.exit
}

// -----

toy.program {
  %true = arith.constant true
  toy.if %true { toy.declare "x" : i32 }
  // expected-error @+1 {{uses 'x', which is not declared}}
  toy.assign "x" = %true : i1
  toy.exit
}

// -----

toy.program {
  toy.declare "x" : i32
  // expected-error @+1 {{declares 'x' again}}
  toy.declare "x" : f32
  toy.exit
}

// -----

toy.program {
  toy.declare "x" : i32
  // expected-error @+1 {{must give the type of its variable}}
  %0 = toy.load "x" : i64
  toy.exit
}

// -----

toy.program {
  toy.declare "a"[4] : i32
  %0 = arith.constant 9 : i64
  %1 = toy.index %0 below 10 : i64
  // expected-error @+1 {{needs a toy.index of an array's size}}
  %2 = toy.load "a"[%1] : i32
  toy.exit
}

// -----

toy.program {
  toy.declare "a"[4] : i32
  // expected-error @+1 {{can use only a whole i8 array as text}}
  %0 = toy.load "a" : !toy.text
  toy.exit
}

// -----

toy.program {
  // expected-error @+1 {{calls @f, which is not a toy.func}}
  toy.call @f() : () -> ()
  toy.exit
}

// -----

toy.func @f : () -> () { toy.return }
toy.program {
  // expected-error @+1 {{does not match @f, of type () -> ()}}
  %0 = toy.call @f() : () -> i8
  toy.exit
}

// -----

// expected-error @+1 {{has a body that does not match its type}}
toy.func @f : () -> i8 { toy.return }

// -----

toy.program {
  %true = arith.constant true
  // expected-error @+1 {{needs each elif to be a toy.test and a body}}
  toy.if %true { toy.abort } elif { toy.abort }, { toy.abort }
  toy.exit
}

// -----

toy.program {
  %0 = arith.constant 1 : i8
  // expected-error @+1 {{needs one counter, of the type of its bounds}}
  toy.for %0 to %0 step %0 : i8 { toy.abort }
  toy.exit
}

// -----

toy.program {
  %0 = arith.constant 1 : i8
  // expected-error @+1 {{cannot be lowered}}
  %1 = arith.addi %0, %0 : i8
  toy.exit
}

// -----

toy.program { toy.exit }
// expected-error @+1 {{is the module's second}}
toy.program { toy.exit }

// -----

toy.program {
  // expected-error @+1 {{needs its initial elements to be a dense list that fits it}}
  toy.declare "a"[2] : i32 {initial = dense<[1, 2, 3]> : tensor<3xi32>}
  toy.exit
}
