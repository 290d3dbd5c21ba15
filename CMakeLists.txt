cmake_minimum_required(VERSION 3.20)
project(pgokit VERSION 0.1.0 LANGUAGES C)

option(PGOKIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PGOKIT_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
add_compile_definitions(_GNU_SOURCE PGOKIT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla
                    $<$<BOOL:${PGOKIT_WERROR}>:-Werror>)
if(PGOKIT_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  glib-2.0>=2.72 libdw>=0.188 libelf libdeflate libzstd libxxhash jansson)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

# Everything but the command line, which the unit tests link too.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM core_sources ${cli_sources})
add_library(pgokit_core STATIC ${core_sources})
target_include_directories(pgokit_core PUBLIC src)
target_link_libraries(pgokit_core PUBLIC PkgConfig::LIBRARIES ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY} m)

add_executable(pgokit ${cli_sources})
target_link_libraries(pgokit PRIVATE pgokit_core)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
