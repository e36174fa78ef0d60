cmake_minimum_required(VERSION 3.20)
project(MlirBridge LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
# Nothing here is hot, and -O1 compiles generated ops much sooner than -O3.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

find_package(MLIR REQUIRED CONFIG)

set(TD_DIR "${PROJECT_SOURCE_DIR}/../td")
add_library(MlirBridge STATIC Codegen.cpp Driver.cpp IR.cpp Pass.cpp Source.cpp)
target_include_directories(MlirBridge SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(MlirBridge PRIVATE -fno-rtti)
endif()

# build.rs names the DIALECTS, and leaves the glue of each in GLUE_DIR.
foreach(dialect IN LISTS DIALECTS)
  string(TOUPPER ${dialect} prefix)
  file(GLOB td_files "${TD_DIR}/${dialect}/*.td")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${dialect}")
  foreach(kind dialect enum op-interface op)
    # mlir-tblgen writes only the interfaces that its main file defines.
    if(kind STREQUAL op-interface)
      set(main ${prefix}Interfaces.td)
    else()
      set(main ${prefix}Ops.td)
    endif()
    foreach(generator ${kind}-decls ${kind}-defs)
      set(output "${PROJECT_BINARY_DIR}/${dialect}/${generator}.inc")
      add_custom_command(OUTPUT ${output} DEPENDS ${td_files}
        COMMAND "${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen" -gen-${generator}
          -I ${TD_DIR} "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
          "${TD_DIR}/${dialect}/${main}" -o ${output}
        COMMAND_EXPAND_LISTS)
      target_sources(MlirBridge PRIVATE ${output})
    endforeach()
  endforeach()
  target_sources(MlirBridge PRIVATE "${GLUE_DIR}/${dialect}.cpp")
endforeach()

install(TARGETS MlirBridge DESTINATION lib)
