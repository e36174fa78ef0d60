// Each rule is exact: for every value, with wrapping, signed zeros and NaN.

#ifndef TOY_PATTERNS_TD
#define TOY_PATTERNS_TD

include "mlir-ods/Rust.td"
include "toy/ToyExpressionOps.td"

def Toy_IsZero : RustPredicate<"is_zero", [RustValue, RustValue],
    "Whether the first is a constant that is +0 in the type of the second.">;
def Toy_IsOne : RustPredicate<"is_one", [RustValue, RustValue],
    "Whether the first is a constant that is 1 in the type of the second.">;

// `x op k` is x in the result type, where k passes the test.
class Toy_Identity<Op op, Constraint test, Type type = Toy_Scalar>
    : Pat<(op:$result $x, $k), (Toy_ConvertOp $x), [(test $k, $result), (type $result)]>;

// x + 0 = x, but -0.0 + 0.0 is +0.0
def AddZero : Toy_Identity<Toy_AddOp, Toy_IsZero, Toy_Integer>;
def SubZero : Toy_Identity<Toy_SubOp, Toy_IsZero>;
def MulOne : Toy_Identity<Toy_MulOp, Toy_IsOne>;
def DivOne : Toy_Identity<Toy_DivOp, Toy_IsOne>;
def OrZero : Toy_Identity<Toy_OrOp, Toy_IsZero>;
def XorZero : Toy_Identity<Toy_XorOp, Toy_IsZero>;

// x * 0 = 0, but inf * 0.0 is NaN
def MulZero : Pat<(Toy_MulOp:$result $x, $k), (Toy_ConvertOp $k),
                  [(Toy_IsZero $k, $result), (Toy_Integer $result)]>;

#endif // TOY_PATTERNS_TD
