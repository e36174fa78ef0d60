// Blocks with labels, within a module that is spelled out.
module @outer attributes {test.version = 3} {
	func.func @classify(%x: i32) -> i32 {
		%zero = arith.constant 0 : i32
		%always = arith.constant true
		cf.cond_br %always, ^check, ^never

	// The usual way.
	^check:
		%negative = arith.cmpi slt, %x, %zero : i32

		// Split on the sign.
		cf.cond_br %negative, ^flip, ^done(%x : i32)
	^flip:  // only for negatives
		%flipped = arith.subi %zero, %x : i32
		%twice = arith.subi %zero, %x : i32
		%most = arith.maxsi %flipped, %twice : i32
		cf.br ^done(%most : i32)
	^never:
		// Unreachable.
		cf.br ^done(%zero : i32)
	^done(%result: i32):
		%out = func.call @"odd name"(%result) : (i32) -> i32
		return %out : i32
	}

	func.func private @"odd name"(%7: i32) -> i32 { %8 = arith.muli %7, %7 : i32 return %8 : i32 }

	module @inner {
		func.func @classify() { return }
	}
}
