cmake_minimum_required(VERSION 3.21)
project(pgokit VERSION 0.4.0 LANGUAGES C DESCRIPTION "Sample-based profile-guided optimisation")

option(PGOKIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PGOKIT_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(PGOKIT_FUZZ "Build the fuzz targets for libFuzzer, with PGOKIT_SANITIZE's sanitizers; needs Clang" OFF)
option(PGOKIT_EMBED_LIBRARIES "Link the programs with static libraries, where the system has them" OFF)
option(PGOKIT_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla
                    $<$<BOOL:${PGOKIT_WERROR}>:-Werror>)
if(PGOKIT_SANITIZE OR PGOKIT_FUZZ)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(PGOKIT_SANITIZE_THREADS)
  add_compile_options(-O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  set(is_unsanitized TRUE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
if(PGOKIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  glib-2.0>=2.72 libdw>=0.188 libelf libdeflate libzstd libxxhash jansson yaml-0.1)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

# Loading shared libraries is over a third of a run on a small input. Those that have no archive stay shared.
if(PGOKIT_EMBED_LIBRARIES)
  list(REMOVE_ITEM LIBRARIES_STATIC_LIBRARIES m pthread dl)
  foreach(name IN LISTS LIBRARIES_STATIC_LIBRARIES)
    find_library(archive lib${name}.a HINTS ${LIBRARIES_STATIC_LIBRARY_DIRS} NO_CACHE)
    if(archive)
      list(APPEND archives ${archive})
    endif()
    unset(archive)
  endforeach()
endif()
function(link_program target)
  target_link_libraries(${target} PRIVATE pgokit_commands pgokit_core ${archives} ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
endfunction()

# The core is everything but the commands, the API and what needs libLLVM. The unit tests link it too.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB ir_helper_sources CONFIGURE_DEPENDS src/ir/helper/*.c src/weights/*.c src/cli/helper/*.c)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
list(REMOVE_ITEM core_sources ${api_sources} ${cli_sources} ${ir_helper_sources})
add_library(pgokit_core STATIC ${core_sources})
target_include_directories(pgokit_core PUBLIC src)
target_link_libraries(pgokit_core PUBLIC PkgConfig::LIBRARIES ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY} m)

if(PGOKIT_SANITIZE_THREADS)
  target_sources(pgokit_core PRIVATE tests/support/glib_locks.c)
  foreach(function g_mutex_lock g_mutex_unlock g_cond_wait g_once_init_enter g_once_init_leave
                   g_get_home_dir g_get_user_cache_dir)
    target_link_options(pgokit_core PUBLIC LINKER:--wrap=${function})
  endforeach()
endif()

# Clang's UBSan takes the bytes before a called function for its type. Before generated code they can be anything.
file(GLOB interpreter_sources CONFIGURE_DEPENDS src/record/interpreter/*.c)
set_source_files_properties(${interpreter_sources} PROPERTIES
  COMPILE_OPTIONS $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)

# The assembler embeds the report's page, which neither the compiler's depfile nor LTO can see.
file(GLOB page_files CONFIGURE_DEPENDS src/report/page/*)
set_source_files_properties(src/report/assets.c PROPERTIES OBJECT_DEPENDS "${page_files}" COMPILE_OPTIONS -fno-lto)

# The program and the library find the helper by relative paths.
include(GNUInstallDirs)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/pgokit)
file(RELATIVE_PATH from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/pgokit)
set_source_files_properties(src/ir/locate.c PROPERTIES COMPILE_DEFINITIONS
  "PGOKIT_HELPER_FROM_PROGRAM=\"${from_program}\";PGOKIT_HELPER_FROM_LIBRARY=\"${from_library}\"")

list(REMOVE_ITEM cli_sources ${PROJECT_SOURCE_DIR}/src/cli/main.c ${ir_helper_sources})
add_library(pgokit_commands STATIC ${cli_sources})
target_link_libraries(pgokit_commands PUBLIC pgokit_core)
add_executable(pgokit src/cli/main.c)
target_compile_definitions(pgokit PRIVATE PGOKIT_VERSION="${PROJECT_VERSION}")
link_program(pgokit)

# The programs do not link the shared library, which would slow their start.
add_library(pgokit_api OBJECT ${api_sources})
target_include_directories(pgokit_api PUBLIC include)
target_compile_definitions(pgokit_api PRIVATE PGOKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pgokit_api PUBLIC pgokit_core)

# Only the helper links libLLVM, so all else builds and runs without it.
set(PGOKIT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM 22's include/ and lib/ are")
find_path(LLVM_INCLUDE_DIR llvm-c/Core.h PATHS ${PGOKIT_LLVM_ROOT}/include NO_DEFAULT_PATH NO_CACHE)
find_library(LLVM_LIBRARY LLVM-22 PATHS ${PGOKIT_LLVM_ROOT} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH NO_CACHE)
if(LLVM_INCLUDE_DIR AND LLVM_LIBRARY)
  # Debian's is a link into the system's folder, which needs no run path.
  file(REAL_PATH ${LLVM_LIBRARY} LLVM_LIBRARY)
  add_executable(pgokit-ir ${ir_helper_sources})
  target_include_directories(pgokit-ir SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
  link_program(pgokit-ir ${LLVM_LIBRARY})
  add_dependencies(pgokit pgokit-ir)
else()
  message(WARNING "pgokit will not read LLVM IR: LLVM 22's development files are not in ${PGOKIT_LLVM_ROOT}. "
                  "Install llvm-22-dev, or set PGOKIT_LLVM_ROOT.")
endif()

if(is_unsanitized)
  add_subdirectory(packaging)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
