cmake_minimum_required(VERSION 3.21)
project(query LANGUAGES C)

# None of this is needed for PGO; it shows that the profile survives all of it.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON) # ThinLTO with Clang
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")   # GCC cannot split DWARF under LTO
  add_compile_options(-gsplit-dwarf)
  add_link_options(-gsplit-dwarf -fuse-ld=lld)
endif()

add_library(formula SHARED ../query/csv.c ../query/formula.c)
add_executable(query ../query/main.c)
target_link_libraries(query PRIVATE formula)

find_package(pgokit REQUIRED)
pgokit_optimize(query formula TRAIN query 1 500 RECORD_OPTIONS --rate 1000000)
