cmake_minimum_required(VERSION 3.20)
project(MlirBridge LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
# Most of this is not hot, and compiles much sooner at -O1.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set_source_files_properties(Ops.cpp PROPERTIES COMPILE_OPTIONS -O2)

find_package(MLIR REQUIRED CONFIG)

# build.rs leaves the GLUE of upstream's types and attributes in GLUE_DIR.
add_library(MlirBridge STATIC ${GLUE}
  Codegen.cpp Driver.cpp IR.cpp Ops.cpp Pass.cpp Rewrite.cpp Source.cpp Symbols.cpp)
target_include_directories(MlirBridge SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${GLUE_DIR})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(MlirBridge PRIVATE -fno-rtti)
endif()

install(TARGETS MlirBridge DESTINATION lib)
