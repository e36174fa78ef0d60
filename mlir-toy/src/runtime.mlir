// The runtime of toy programs, on top of the C library. A program gets the parts that it uses.

llvm.mlir.global external @stdout() : !llvm.ptr
llvm.mlir.global external @stderr() : !llvm.ptr
llvm.func @__errno_location() -> !llvm.ptr
llvm.func @_exit(i32)
llvm.func @abort()
llvm.func @calloc(i64, i64) -> !llvm.ptr
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @fprintf(!llvm.ptr, !llvm.ptr, ...) -> i32
llvm.func @free(!llvm.ptr)
llvm.func @perror(!llvm.ptr)
llvm.func @scanf(!llvm.ptr, ...) -> i32
llvm.func @strspn(!llvm.ptr, !llvm.ptr) -> i64
llvm.func @strtod(!llvm.ptr, !llvm.ptr) -> f64
llvm.func @strtoll(!llvm.ptr, !llvm.ptr, i32) -> i64

// The first byte of each format is for a line that goes on, and the ninth for one that ends.
llvm.mlir.global internal constant @__toy_integer_formats("%lld\00\00\00\00%lld\n\00")
llvm.mlir.global internal constant @__toy_float_formats("%f\00\00\00\00\00\00%f\n\00")
llvm.mlir.global internal constant @__toy_text_formats("%.*s\00\00\00\00%.*s\n\00")
llvm.mlir.global internal constant @__toy_cause_format("%s:%d: %s\n\00")
llvm.mlir.global internal constant @__toy_abort_format("%s:%d:FATAL ERROR: aborting\n\00")
llvm.mlir.global internal constant @__toy_word_format("%1023s\00")
llvm.mlir.global internal constant @__toy_digits("0123456789+-.eE\00")
llvm.mlir.global internal constant @__toy_no_number("the input has no decimal number of that type\00")
llvm.mlir.global internal constant @__toy_unwritten("error: cannot write the output\00")
llvm.mlir.global internal @__toy_word(dense<0> : tensor<1024xi8>) : !llvm.array<1024 x i8>

// `how` has 1 to end the line, and 2 for standard error.
llvm.func internal @__toy_format(%formats: !llvm.ptr, %how: i32) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i32) : i32
  %ends = llvm.and %how, %one : i32
  %format = llvm.getelementptr %formats[%ends] : (!llvm.ptr, i32) -> !llvm.ptr, i64
  llvm.return %format : !llvm.ptr
}

// Ends the program with status 1 if `result`, of `fprintf` or `fflush`, says that output was lost.
llvm.func internal @__toy_require_written(%result: i32) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %failed = llvm.icmp "slt" %result, %zero : i32
  llvm.cond_br %failed, ^lost, ^fine
^lost:
  %message = llvm.mlir.addressof @__toy_unwritten : !llvm.ptr
  llvm.call @perror(%message) : (!llvm.ptr) -> ()
  %status = llvm.mlir.constant(1 : i32) : i32
  llvm.call @_exit(%status) : (i32) -> ()
  llvm.unreachable
^fine:
  llvm.return
}

// A program calls this last: C would flush at exit too, but ignore a failure.
llvm.func internal @__toy_flush() attributes {no_inline} {
  %address = llvm.mlir.addressof @stdout : !llvm.ptr
  %out = llvm.load %address : !llvm.ptr -> !llvm.ptr
  %result = llvm.call @fflush(%out) : (!llvm.ptr) -> i32
  llvm.call @__toy_require_written(%result) : (i32) -> ()
  llvm.return
}

// Output is flushed before an error is written, so that the two keep their order.
llvm.func internal @__toy_stream(%how: i32) -> !llvm.ptr {
  %two = llvm.mlir.constant(2 : i32) : i32
  %out_address = llvm.mlir.addressof @stdout : !llvm.ptr
  %out = llvm.load %out_address : !llvm.ptr -> !llvm.ptr
  %to_error = llvm.icmp "uge" %how, %two : i32
  llvm.cond_br %to_error, ^error, ^done(%out : !llvm.ptr)
^error:
  llvm.call @__toy_flush() : () -> ()
  %error_address = llvm.mlir.addressof @stderr : !llvm.ptr
  %error = llvm.load %error_address : !llvm.ptr -> !llvm.ptr
  llvm.br ^done(%error : !llvm.ptr)
^done(%stream: !llvm.ptr):
  llvm.return %stream : !llvm.ptr
}

llvm.func internal @__toy_write_integer(%value: i64, %how: i32) attributes {no_inline} {
  %formats = llvm.mlir.addressof @__toy_integer_formats : !llvm.ptr
  %format = llvm.call @__toy_format(%formats, %how) : (!llvm.ptr, i32) -> !llvm.ptr
  %stream = llvm.call @__toy_stream(%how) : (i32) -> !llvm.ptr
  %result = llvm.call @fprintf(%stream, %format, %value) vararg(!llvm.func<i32 (ptr, ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, i64) -> i32
  llvm.call @__toy_require_written(%result) : (i32) -> ()
  llvm.return
}

llvm.func internal @__toy_write_float(%value: f64, %how: i32) attributes {no_inline} {
  // C would print the sign of a NaN.
  %is_nan = llvm.fcmp "uno" %value, %value : f64
  %size = llvm.intr.fabs(%value) : (f64) -> f64
  %shown = llvm.select %is_nan, %size, %value : i1, f64
  %formats = llvm.mlir.addressof @__toy_float_formats : !llvm.ptr
  %format = llvm.call @__toy_format(%formats, %how) : (!llvm.ptr, i32) -> !llvm.ptr
  %stream = llvm.call @__toy_stream(%how) : (i32) -> !llvm.ptr
  %result = llvm.call @fprintf(%stream, %format, %shown) vararg(!llvm.func<i32 (ptr, ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, f64) -> i32
  llvm.call @__toy_require_written(%result) : (i32) -> ()
  llvm.return
}

llvm.func internal @__toy_write_text(%text: !llvm.ptr, %most: i32, %how: i32) attributes {no_inline} {
  %formats = llvm.mlir.addressof @__toy_text_formats : !llvm.ptr
  %format = llvm.call @__toy_format(%formats, %how) : (!llvm.ptr, i32) -> !llvm.ptr
  %stream = llvm.call @__toy_stream(%how) : (i32) -> !llvm.ptr
  %result = llvm.call @fprintf(%stream, %format, %most, %text) vararg(!llvm.func<i32 (ptr, ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> i32
  llvm.call @__toy_require_written(%result) : (i32) -> ()
  llvm.return
}

// A float, and the end of its line.
llvm.func internal @__toy_print(%value: f64) attributes {no_inline} {
  %how = llvm.mlir.constant(1 : i32) : i32
  llvm.call @__toy_write_float(%value, %how) : (f64, i32) -> ()
  llvm.return
}

llvm.func internal @__toy_abort(%file: !llvm.ptr, %line: i32, %cause: !llvm.ptr)
    attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  // The abort is reported even if the output before it is lost.
  %out_address = llvm.mlir.addressof @stdout : !llvm.ptr
  %out = llvm.load %out_address : !llvm.ptr -> !llvm.ptr
  %flushed = llvm.call @fflush(%out) : (!llvm.ptr) -> i32
  %error_address = llvm.mlir.addressof @stderr : !llvm.ptr
  %stream = llvm.load %error_address : !llvm.ptr -> !llvm.ptr
  %zero = llvm.mlir.constant(0 : i8) : i8
  %first = llvm.load %cause : !llvm.ptr -> i8
  %has_cause = llvm.icmp "ne" %first, %zero : i8
  llvm.cond_br %has_cause, ^explain, ^end
^explain:
  %cause_format = llvm.mlir.addressof @__toy_cause_format : !llvm.ptr
  %explained = llvm.call @fprintf(%stream, %cause_format, %file, %line, %cause) vararg(!llvm.func<i32 (ptr, ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> i32
  llvm.br ^end
^end:
  %format = llvm.mlir.addressof @__toy_abort_format : !llvm.ptr
  %ignored = llvm.call @fprintf(%stream, %format, %file, %line) vararg(!llvm.func<i32 (ptr, ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32) -> i32
  llvm.call @abort() : () -> ()
  llvm.unreachable
}

llvm.func internal @__toy_require_number(%holds: i1, %file: !llvm.ptr, %line: i32) {
  llvm.cond_br %holds, ^fine, ^bad
^bad:
  %cause = llvm.mlir.addressof @__toy_no_number : !llvm.ptr
  llvm.call @__toy_abort(%file, %line, %cause) : (!llvm.ptr, i32, !llvm.ptr) -> ()
  llvm.unreachable
^fine:
  llvm.return
}

// Reads a word of a decimal number's characters into @__toy_word, and gives its end.
llvm.func internal @__toy_read_word(%file: !llvm.ptr, %line: i32) -> !llvm.ptr {
  %word = llvm.mlir.addressof @__toy_word : !llvm.ptr
  %format = llvm.mlir.addressof @__toy_word_format : !llvm.ptr
  %count = llvm.call @scanf(%format, %word) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  %digits = llvm.mlir.addressof @__toy_digits : !llvm.ptr
  %length = llvm.call @strspn(%word, %digits) : (!llvm.ptr, !llvm.ptr) -> i64
  %end = llvm.getelementptr %word[%length] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %after = llvm.load %end : !llvm.ptr -> i8
  %zero = llvm.mlir.constant(0 : i8) : i8
  %one = llvm.mlir.constant(1 : i32) : i32
  %cut = llvm.mlir.constant(1023 : i64) : i64
  %is_read = llvm.icmp "eq" %count, %one : i32
  %is_decimal = llvm.icmp "eq" %after, %zero : i8
  %is_whole = llvm.icmp "ult" %length, %cut : i64
  %is_word = llvm.and %is_read, %is_whole : i1
  %holds = llvm.and %is_word, %is_decimal : i1
  llvm.call @__toy_require_number(%holds, %file, %line) : (i1, !llvm.ptr, i32) -> ()
  llvm.return %end : !llvm.ptr
}

llvm.func internal @__toy_get_integer(%file: !llvm.ptr, %line: i32) -> i64 attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %ten = llvm.mlir.constant(10 : i32) : i32
  %slot = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  %word = llvm.mlir.addressof @__toy_word : !llvm.ptr
  %end = llvm.call @__toy_read_word(%file, %line) : (!llvm.ptr, i32) -> !llvm.ptr
  %errno = llvm.call @__errno_location() : () -> !llvm.ptr
  llvm.store %zero, %errno : i32, !llvm.ptr
  %value = llvm.call @strtoll(%word, %slot, %ten) : (!llvm.ptr, !llvm.ptr, i32) -> i64
  %error = llvm.load %errno : !llvm.ptr -> i32
  %fits = llvm.icmp "eq" %error, %zero : i32
  %stop = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %is_all = llvm.icmp "eq" %stop, %end : !llvm.ptr
  %holds = llvm.and %fits, %is_all : i1
  llvm.call @__toy_require_number(%holds, %file, %line) : (i1, !llvm.ptr, i32) -> ()
  llvm.return %value : i64
}

llvm.func internal @__toy_get_float(%file: !llvm.ptr, %line: i32) -> f64 attributes {no_inline} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %infinity = llvm.mlir.constant(0x7FF0000000000000 : f64) : f64
  %slot = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  %word = llvm.mlir.addressof @__toy_word : !llvm.ptr
  %end = llvm.call @__toy_read_word(%file, %line) : (!llvm.ptr, i32) -> !llvm.ptr
  %value = llvm.call @strtod(%word, %slot) : (!llvm.ptr, !llvm.ptr) -> f64
  %size = llvm.intr.fabs(%value) : (f64) -> f64
  %fits = llvm.fcmp "olt" %size, %infinity : f64
  %stop = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %is_all = llvm.icmp "eq" %stop, %end : !llvm.ptr
  %holds = llvm.and %fits, %is_all : i1
  llvm.call @__toy_require_number(%holds, %file, %line) : (i1, !llvm.ptr, i32) -> ()
  llvm.return %value : f64
}
