# A C++ program over a shared C library, which holds a static one. ARGUMENTS go to pgokit_optimize().
cmake_minimum_required(VERSION 3.21)
project(skew LANGUAGES C CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(inner STATIC skew.c)
target_compile_definitions(inner PRIVATE main=skew)
add_library(outer SHARED outer.c)
target_link_libraries(outer PRIVATE inner)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE outer)

if(MODULE)
  include(${MODULE})
else()
  find_package(pgokit REQUIRED)
endif()
pgokit_optimize(app outer inner RECORD_OPTIONS --rate 2000000 ${ARGUMENTS})
