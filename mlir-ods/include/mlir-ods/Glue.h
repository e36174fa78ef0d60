// What the generated glue stands on: trampolines between ODS classes and Rust.
//
// A parameter of a type or attribute crosses as an attribute, so that Rust
// converts it as it does an op's.

#ifndef MLIR_ODS_GLUE_H
#define MLIR_ODS_GLUE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/IntegerSet.h"
#include <atomic>

namespace mlir_ods {
using namespace mlir;

// Mirrors `mlir_bridge::ods::Definition`. Handles are types or attributes.
struct Definition {
  bool (*isA)(const void *handle);
  const void *(*make)(MlirContext context, const MlirAttribute *parameters);
  MlirAttribute (*parameter)(const void *handle, size_t index);
};

template <class T> struct ListOf : std::false_type {};
template <class E> struct ListOf<ArrayRef<E>> : std::true_type { using Element = std::remove_const_t<E>; };
template <class E, unsigned N> struct ListOf<SmallVector<E, N>> : ListOf<ArrayRef<E>> {};
template <class T> constexpr bool isOptional = false;
template <class T> constexpr bool isOptional<std::optional<T>> = true;
template <class T, class... Choices> constexpr bool isOneOf = (std::is_same_v<T, Choices> || ...);

template <class... Types> Attribute encodeFloat(MLIRContext *context, const APFloat &value) {
  for (FloatType type : {FloatType(Types::get(context))...})
    if (&type.getFloatSemantics() == &value.getSemantics())
      return FloatAttr::get(type, value);
  return nullptr;
}

// Null for a null value, and for a type that has no attribute form.
template <class T> Attribute encode(MLIRContext *context, const T &value) {
  if constexpr (std::is_same_v<T, bool>) {
    return BoolAttr::get(context, value);
  } else if constexpr (std::is_enum_v<T>) {
    return encode(context, static_cast<uint64_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    auto type = IntegerType::get(context, sizeof(T) * 8,
                                 std::is_signed_v<T> ? IntegerType::Signless : IntegerType::Unsigned);
    return IntegerAttr::get(type, APInt(sizeof(T) * 8, value, std::is_signed_v<T>));
  } else if constexpr (std::is_floating_point_v<T>) {
    return encode(context, APFloat(value));
  } else if constexpr (std::is_same_v<T, APInt>) {
    return IntegerAttr::get(IntegerType::get(context, value.getBitWidth()), value);
  } else if constexpr (std::is_same_v<T, APFloat>) {
    return encodeFloat<Float32Type, Float64Type, Float16Type, BFloat16Type, FloatTF32Type, Float80Type, Float128Type,
                       Float4E2M1FNType, Float6E2M3FNType, Float6E3M2FNType, Float8E3M4Type, Float8E4M3Type,
                       Float8E4M3B11FNUZType, Float8E4M3FNType, Float8E4M3FNUZType, Float8E5M2Type,
                       Float8E5M2FNUZType, Float8E8M0FNUType>(context, value);
  } else if constexpr (isOneOf<T, StringRef, std::string>) {
    return StringAttr::get(context, value);
  } else if constexpr (std::is_base_of_v<Attribute, T>) {
    return value;
  } else if constexpr (std::is_same_v<T, Location>) {
    return LocationAttr(value);
  } else if constexpr (std::is_base_of_v<Type, T>) {
    return value ? TypeAttr::get(value) : nullptr;
  } else if constexpr (std::is_same_v<T, AffineMap>) {
    return value ? AffineMapAttr::get(value) : nullptr;
  } else if constexpr (std::is_same_v<T, IntegerSet>) {
    return IntegerSetAttr::get(value);
  } else if constexpr (isOptional<T>) {
    return value ? encode(context, *value) : nullptr;
  } else if constexpr (ListOf<T>::value) {
    SmallVector<Attribute> elements;
    for (const auto &element : value)
      elements.push_back(encode(context, element));
    return llvm::is_contained(elements, nullptr) ? nullptr : ArrayAttr::get(context, elements);
  } else {
    return nullptr;
  }
}

template <class T, class = void> struct Owning { using type = T; };
template <class T> struct Owning<T, std::enable_if_t<ListOf<T>::value>> {
  using type = SmallVector<typename ListOf<T>::Element, 4>;
};
template <class T> using Decoded = std::optional<typename Owning<T>::type>;

// Nothing if the attribute is of another kind.
template <class T> Decoded<T> decode(Attribute attribute) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
      return static_cast<T>(integer.getValue().zextOrTrunc(64).getZExtValue());
  } else if constexpr (std::is_floating_point_v<T>) {
    if (auto number = dyn_cast_if_present<FloatAttr>(attribute))
      return static_cast<T>(number.getValueAsDouble());
  } else if constexpr (std::is_same_v<T, APInt>) {
    if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
      return integer.getValue();
  } else if constexpr (std::is_same_v<T, APFloat>) {
    if (auto number = dyn_cast_if_present<FloatAttr>(attribute))
      return number.getValue();
  } else if constexpr (isOneOf<T, StringRef, std::string>) {
    if (auto text = dyn_cast_if_present<StringAttr>(attribute))
      return T(text.getValue());
  } else if constexpr (std::is_base_of_v<Attribute, T>) {
    if (!attribute || isa<T>(attribute))
      return cast_if_present<T>(attribute);
  } else if constexpr (std::is_same_v<T, Location>) {
    if (auto location = dyn_cast_if_present<LocationAttr>(attribute))
      return Location(location);
  } else if constexpr (std::is_base_of_v<Type, T>) {
    if (!attribute)
      return T();
    if (auto type = dyn_cast<TypeAttr>(attribute); type && isa<T>(type.getValue()))
      return cast<T>(type.getValue());
  } else if constexpr (std::is_same_v<T, AffineMap>) {
    if (!attribute)
      return T();
    if (auto map = dyn_cast<AffineMapAttr>(attribute))
      return map.getValue();
  } else if constexpr (std::is_same_v<T, IntegerSet>) {
    if (auto set = dyn_cast_if_present<IntegerSetAttr>(attribute))
      return set.getValue();
  } else if constexpr (isOptional<T>) {
    if (!attribute)
      return Decoded<T>(std::in_place);
    if constexpr (!ListOf<typename T::value_type>::value)
      if (auto value = decode<typename T::value_type>(attribute))
        return Decoded<T>(std::in_place, *value);
  } else if constexpr (ListOf<T>::value) {
    using Element = typename ListOf<T>::Element;
    if constexpr (!ListOf<Element>::value)
      if (auto array = dyn_cast_if_present<ArrayAttr>(attribute)) {
        typename Owning<T>::type elements;
        for (Attribute element : array) {
          auto value = decode<Element>(element);
          if (!value)
            return std::nullopt;
          elements.push_back(*value);
        }
        return elements;
      }
  }
  return std::nullopt;
}

template <class Def> auto fromHandle(const void *handle) {
  using Base = std::conditional_t<std::is_base_of_v<Type, Def>, Type, Attribute>;
  return Base::getFromOpaquePointer(handle);
}

template <class Def> bool isA(const void *handle) { return isa<Def>(fromHandle<Def>(handle)); }

// Calls a getter, if the class has it.
template <class Def, class Getter> MlirAttribute read(const void *handle, Getter getter) {
  if constexpr (std::is_invocable_v<Getter, Def>) {
    auto self = cast<Def>(fromHandle<Def>(handle));
    return wrap(encode(self.getContext(), getter(self)));
  }
  return {nullptr};
}

// Only a class that has something to check makes its verifier public.
template <class Def, class... Arguments>
auto verify(int, Arguments... arguments) -> decltype(Def::verifyInvariants(arguments...)) {
  return Def::verifyInvariants(arguments...);
}
template <class Def, class... Arguments> LogicalResult verify(long, Arguments...) { return success(); }

template <class Def, class Dialect, class... Parameters> struct Maker {
  // Reports a diagnostic and gives null where `get` would assert.
  template <class Get> static const void *make(MlirContext context, const MlirAttribute *raw, Get get) {
    return make(unwrap(context), raw, get, std::index_sequence_for<Parameters...>());
  }

  template <class Get, size_t... I>
  static const void *make(MLIRContext *context, const MlirAttribute *raw, Get get, std::index_sequence<I...>) {
    auto complain = [context] { return emitError(UnknownLoc::get(context)); };
    context->getOrLoadDialect<Dialect>();
    std::tuple values{decode<std::decay_t<Parameters>>(unwrap(raw[I]))..., 0};
    if constexpr (!std::is_invocable_v<Get, MLIRContext *, std::decay_t<Parameters>...>) {
      complain() << "C++ has no constructor from these parameters";
    } else if (!(std::get<I>(values).has_value() && ...)) {
      complain() << "a parameter is of the wrong kind";
    } else if (succeeded(verify<Def>(0, complain, std::decay_t<Parameters>(*std::get<I>(values))...))) {
      return get(context, std::decay_t<Parameters>(*std::get<I>(values))...).getAsOpaquePointer();
    }
    return nullptr;
  }
};

// Mirrors `mlir_bridge::ods::hooks::FoldedResult`. One of the two is null.
struct Folded {
  MlirAttribute constant;
  MlirValue value;
};

// Mirrors `mlir_bridge::ods::hooks::Table`.
struct Hooks {
  bool (*verify)(MlirOperation op);
  bool (*verifyRegions)(MlirOperation op);
  bool (*verifySymbolUses)(MlirOperation op, void *symbolTables);
  bool (*verifyParameters)(MlirStringRef name, const MlirAttribute *parameters, size_t count,
                           MlirStringCallback complain, void *data);
  bool (*inferResultTypes)(MlirOperation draft, void (*add)(MlirType, void *), void *data);
  bool (*fold)(MlirOperation op, const MlirAttribute *constants, Folded *results);
  MlirOperation (*materializeConstant)(MlirAttribute value, MlirType type, MlirLocation location);
  void (*canonicalizers)(void *patternSet, MlirContext context);
  MlirAttribute (*call)(MlirStringRef name, const void *const *arguments, size_t count, MlirContext context);
};

// Set before the dialect's handle is given out, which is the only way to load it.
using InstalledHooks = std::atomic<const Hooks *>;

template <class... Parameters>
LogicalResult verifyParameters(const InstalledHooks &hooks, StringRef name,
                               function_ref<InFlightDiagnostic()> emitError, MLIRContext *context,
                               const Parameters &...values) {
  MlirAttribute parameters[] = {wrap(encode(context, values))..., {nullptr}};
  auto complain = [](MlirStringRef text, void *emit) {
    (*static_cast<decltype(emitError) *>(emit))() << unwrap(text).str();
  };
  return success(hooks.load()->verifyParameters(wrap(name), parameters, sizeof...(values), complain, &emitError));
}

// ODS gives a type's verifier no context, but its diagnostic has one.
inline MLIRContext *contextOf(function_ref<InFlightDiagnostic()> emitError) {
  InFlightDiagnostic probe = emitError();
  MLIRContext *context = probe.getUnderlyingDiagnostic()->getLocation().getContext();
  probe.abandon();
  return context;
}

// Rust's typed views need an op, so the parts are put into a draft that has no results.
inline LogicalResult inferResultTypes(const InstalledHooks &hooks, OperationName name,
                                      std::optional<Location> location, ValueRange operands,
                                      DictionaryAttr attributes, OpaqueProperties properties,
                                      unsigned regions, SmallVectorImpl<Type> &types) {
  Operation *draft = Operation::create(location.value_or(UnknownLoc::get(name.getContext())), name, {}, operands,
                                       NamedAttrList(attributes), properties, {}, regions);
  auto add = [](MlirType type, void *types) { static_cast<SmallVectorImpl<Type> *>(types)->push_back(unwrap(type)); };
  bool succeeded = hooks.load()->inferResultTypes(wrap(draft), add, &types);
  draft->destroy();
  return success(succeeded);
}

inline LogicalResult fold(const InstalledHooks &hooks, Operation *op, ArrayRef<Attribute> constants,
                          SmallVectorImpl<OpFoldResult> &results) {
  auto raw = llvm::map_to_vector(constants, [](Attribute constant) { return wrap(constant); });
  SmallVector<Folded, 2> folded(op->getNumResults());
  if (!hooks.load()->fold(wrap(op), raw.data(), folded.data()))
    return failure();
  for (auto [constant, value] : folded)
    results.push_back(constant.ptr ? OpFoldResult(unwrap(constant)) : OpFoldResult(unwrap(value)));
  return success();
}

inline const void *toHandle(Value value) { return value.getAsOpaquePointer(); }
inline const void *toHandle(Type type) { return type.getAsOpaquePointer(); }
inline const void *toHandle(Attribute attribute) { return attribute.getAsOpaquePointer(); }
inline const void *toHandle(OperandRange values) { return values.size() == 1 ? toHandle(values[0]) : nullptr; }

// A function of a rule. A predicate gives null for false.
template <class... Arguments>
Attribute call(const InstalledHooks &hooks, StringRef name, MLIRContext *context, Arguments... arguments) {
  const void *handles[] = {toHandle(arguments)...};
  if (llvm::is_contained(handles, nullptr))
    return nullptr;
  return unwrap(hooks.load()->call(wrap(name), handles, sizeof...(arguments), wrap(context)));
}

// Converts to the class that an op stores, or to null if it is of another.
struct AnyAttribute : Attribute {
  using Attribute::Attribute;
  AnyAttribute(Attribute attribute) : Attribute(attribute) {}
  template <class T, class = std::enable_if_t<std::is_base_of_v<Attribute, T>>> operator T() const {
    return dyn_cast_if_present<T>(Attribute(impl));
  }
};

template <class From, class To> void keepAttributes(From from, To to) {
  auto operation = [](auto either) {
    if constexpr (std::is_base_of_v<OpState, decltype(either)>)
      return either.getOperation();
    else
      return Value(either).getDefiningOp();
  };
  operation(to)->setDiscardableAttrs(operation(from)->getDiscardableAttrDictionary());
}

} // namespace mlir_ods

#endif // MLIR_ODS_GLUE_H
