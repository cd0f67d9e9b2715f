# Builds the engine once for each kernel of the target's family of processors. Python picks one of
# the modules at run time, so none may assume the processor that built it.
cmake_minimum_required(VERSION 3.18...4.0)
project(arcbeam LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  message(FATAL_ERROR "The native engine needs the vector extensions of GCC or Clang.")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

function(add_kernel name)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp)
  target_compile_definitions(${name} PRIVATE KERNEL=${name} KERNEL_HEADER="kernels/${name}.hpp")
  # A fused multiplication and addition would round differently from the other kernels.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-math-errno ${ARGN})
  install(TARGETS ${name} LIBRARY DESTINATION arcbeam_compiled)
endfunction()

foreach(name strings word_ids)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${name}.cpp)
  install(TARGETS ${name} LIBRARY DESTINATION arcbeam_compiled)
endforeach()

add_kernel(plain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernel(avx2 -mavx2 -mf16c)
  add_kernel(vnni -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_kernel(arm -march=armv8.2-a+dotprod)
endif()
