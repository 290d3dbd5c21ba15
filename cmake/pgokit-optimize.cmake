# Sample PGO for CMake targets. find_package(pgokit) includes this file; docs/build-systems.md is the manual.
#
#   pgokit_optimize(<target>... [PROFILE <file>] [TRAIN <command>...] [WORKING_DIRECTORY <folder>]
#                   [PROBES] [CONTEXTS] [UNIQUE_NAMES] [BOLT] [RECORD_OPTIONS <option>...]
#                   [GEN_OPTIONS <option>...] [CHECK_OPTIONS <option>...])
#
# Gives the targets the flags of `pgokit flags`, and adds <first target>-train, -check and -refresh.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

option(PGOKIT_USE_PROFILES "Optimise with the profiles that exist" ON)

# The path, and not the target, since the program also runs while CMake configures.
function(_pgokit_find_program result)
  if(TARGET pgokit::pgokit)
    get_target_property(program pgokit::pgokit LOCATION)
  else()
    find_program(PGOKIT_EXECUTABLE pgokit HINTS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../build" REQUIRED)
    set(program "${PGOKIT_EXECUTABLE}")
  endif()
  set(${result} "${program}" PARENT_SCOPE)
endfunction()

# Sets `result` to those of the targets that are linked, as arguments for gen.
function(_pgokit_claim_targets result)
  set(binaries "")
  foreach(target IN LISTS ARGN)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "pgokit_optimize: there is no target `${target}`")
    endif()
    get_property(is_claimed TARGET ${target} PROPERTY PGOKIT_OPTIMIZED)
    if(is_claimed)
      message(FATAL_ERROR "pgokit_optimize: `${target}` has a profile already. A target can use only one: "
                          "name all the targets that share it in one call.")
    endif()
    set_property(TARGET ${target} PROPERTY PGOKIT_OPTIMIZED ON)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      list(APPEND binaries "$<TARGET_FILE:${target}>")
    endif()
  endforeach()
  if(NOT binaries)
    message(FATAL_ERROR "pgokit_optimize: name the executable or shared library that holds this code, too")
  endif()
  set(${result} "${binaries}" PARENT_SCOPE)
endfunction()

# Configures again when the profile appears, changes or goes. Its flags then differ, so all is rebuilt.
function(_pgokit_watch profile)
  string(REGEX REPLACE "([[*?])" "[\\1]" pattern "${profile}")
  file(GLOB found CONFIGURE_DEPENDS "${pattern}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${found})
endfunction()

# Sets `result` to the output of `pgokit flags` with these options, quoted as for the shell.
function(_pgokit_ask_flags result pgokit language)
  separate_arguments(compiler_arguments UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
  execute_process(COMMAND "${pgokit}" flags --json ${ARGN} -- "${CMAKE_${language}_COMPILER}" ${compiler_arguments}
                  RESULT_VARIABLE status OUTPUT_VARIABLE json ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    if("--use" IN_LIST ARGN)
      string(APPEND complaint "To build without this profile, as for training, set -DPGOKIT_USE_PROFILES=OFF.")
    endif()
    message(FATAL_ERROR "pgokit_optimize: `${pgokit} flags` failed (${status}).\n${complaint}")
  elseif(complaint)
    message(STATUS "${complaint}")
  endif()

  set(words "")
  string(JSON count LENGTH "${json}" flags)
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON flag GET "${json}" flags ${index})
    string(REGEX REPLACE "([\\\\\"' \t])" "\\\\\\1" flag "${flag}")
    string(APPEND words " ${flag}")
  endforeach()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# Gives the flags to the target's compiles and links in that language.
function(_pgokit_give_flags target language flags)
  # CMake quotes a `$` wrongly in a link. So such flags go into a response file, which is named after its contents
  # and lies where the commands run, since the build folder's path may have a `$` too.
  if(flags MATCHES "[$>]")
    get_target_property(folder ${target} BINARY_DIR)
    if(CMAKE_GENERATOR MATCHES Ninja)
      set(folder "${CMAKE_BINARY_DIR}")
    endif()
    string(MD5 hash "${flags}")
    file(WRITE "${folder}/CMakeFiles/pgokit-${hash}.flags" "${flags}\n")
    set(flags "@CMakeFiles/pgokit-${hash}.flags")
  endif()
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:$<$<COMPILE_LANGUAGE:${language}>:SHELL:${flags}>>")
  target_link_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:$<$<LINK_LANGUAGE:${language}>:SHELL:${flags}>>")
endfunction()

# Sets `result` to a condition that holds where the target is not optimised. Its profile would fit no other build.
function(_pgokit_is_unoptimized result target)
  get_target_property(options ${target} COMPILE_OPTIONS)
  if("${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS} ${options}" MATCHES "-O([^0]|$)")
    set(${result} "$<CONFIG:Debug>" PARENT_SCOPE)
  else()
    set(${result} "$<OR:$<CONFIG:Debug>,$<STREQUAL:$<CONFIG>,>>" PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the command, with a leading target as its file. list() would split an argument at its semicolons.
function(_pgokit_spell_workload result words)
  foreach(word IN ITEMS "&&" "||" "|" "COMMAND" "")
    if(word IN_LIST words)
      message(FATAL_ERROR "pgokit_optimize: TRAIN is one command, and would not pass `${word}` on to it. "
                          "Put the workload in a script, or write TRAIN sh -c \"...\".")
    endif()
  endforeach()
  if(words MATCHES "^([^;]+)(.*)$")
    if(TARGET "${CMAKE_MATCH_1}")
      set(words "$<TARGET_FILE:${CMAKE_MATCH_1}>${CMAKE_MATCH_2}")
    endif()
  endif()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

function(pgokit_optimize name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PROBES;CONTEXTS;UNIQUE_NAMES;BOLT" "PROFILE;WORKING_DIRECTORY"
                        "TRAIN;RECORD_OPTIONS;GEN_OPTIONS;CHECK_OPTIONS")
  set(targets ${name} ${arg_UNPARSED_ARGUMENTS})
  _pgokit_claim_targets(binaries ${targets})
  _pgokit_find_program(pgokit)

  set(profile "${CMAKE_CURRENT_BINARY_DIR}/${name}.prof")
  if(arg_PROFILE)
    cmake_path(ABSOLUTE_PATH arg_PROFILE NORMALIZE OUTPUT_VARIABLE profile)
  endif()
  # These break the files that CMake generates, or make it configure without end.
  if(profile MATCHES "[|;\"\\\\\n]|[$][({<]")
    message(FATAL_ERROR "pgokit_optimize: CMake cannot depend on a file with `${CMAKE_MATCH_0}` in its path: "
                        "give PROFILE another path than ${profile}")
  endif()

  # Flags
  set(options --source-root "${CMAKE_SOURCE_DIR}" --source-root "${CMAKE_BINARY_DIR}")
  foreach(switch IN ITEMS PROBES CONTEXTS UNIQUE_NAMES BOLT)
    if(arg_${switch})
      string(REPLACE _ - switch --${switch})
      string(TOLOWER ${switch} switch)
      list(APPEND options ${switch})
    endif()
  endforeach()
  set(state "uses no profile, since PGOKIT_USE_PROFILES is off")
  if(PGOKIT_USE_PROFILES)
    _pgokit_watch("${profile}")
    if(EXISTS "${profile}")
      set(state "uses ${profile}")
      list(APPEND options --use "${profile}")
    else()
      set(state "has no profile yet; the target ${name}-train makes ${profile}")
    endif()
  endif()
  foreach(language IN ITEMS C CXX)
    if(CMAKE_${language}_COMPILER_LOADED)
      _pgokit_ask_flags(flags "${pgokit}" ${language} ${options})
      foreach(target IN LISTS targets)
        _pgokit_give_flags(${target} ${language} "${flags}")
      endforeach()
    endif()
  endforeach()
  message(STATUS "pgokit: ${name} ${state}")

  # Training
  if(NOT DEFINED arg_TRAIN)
    set(arg_TRAIN ${name})
  endif()
  _pgokit_spell_workload(workload "${arg_TRAIN}")
  set(call_chains "")
  if(arg_CONTEXTS)
    set(call_chains -g)
  endif()
  _pgokit_is_unoptimized(is_unoptimized ${name})
  set(refusal "${name}-train needs an optimised build: configure with -DCMAKE_BUILD_TYPE=Release, or use --config Release")
  set(recording "${CMAKE_CURRENT_BINARY_DIR}/${name}.data")
  cmake_path(GET profile PARENT_PATH profile_folder)
  list(TRANSFORM binaries PREPEND --binary= OUTPUT_VARIABLE gen_binaries)
  add_custom_target(${name}-train
    COMMAND sh -c "test ${is_unoptimized} = 0 || { echo \"$0\" >&2; exit 1; }" "${refusal}"
    COMMAND "${pgokit}" record -o "${recording}" ${call_chains} ${arg_RECORD_OPTIONS} -- ${workload}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${profile_folder}"
    COMMAND "${pgokit}" gen "${recording}" ${gen_binaries} ${arg_GEN_OPTIONS} -o "${profile}"
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}" COMMENT "Training ${name}" USES_TERMINAL VERBATIM)

  # Upkeep
  list(TRANSFORM binaries PREPEND --against= OUTPUT_VARIABLE check_binaries)
  add_custom_target(${name}-check COMMAND "${pgokit}" check "${profile}" ${check_binaries} ${arg_CHECK_OPTIONS}
                    USES_TERMINAL VERBATIM)
  list(TRANSFORM binaries PREPEND --new= OUTPUT_VARIABLE refresh_binaries)
  add_custom_target(${name}-refresh COMMAND "${pgokit}" refresh "${profile}" ${refresh_binaries} -o "${profile}"
                    USES_TERMINAL VERBATIM)
  foreach(job IN ITEMS train check refresh)
    add_dependencies(${name}-${job} ${targets})
  endforeach()
endfunction()

cmake_policy(POP)
