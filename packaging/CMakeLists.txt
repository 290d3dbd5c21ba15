# The shared library, the manual, and what `make install` puts where. No installed file names its prefix.

add_library(libpgokit SHARED)
set(exports ${PROJECT_SOURCE_DIR}/src/api/exports.map)
set_target_properties(libpgokit PROPERTIES OUTPUT_NAME pgokit VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
target_link_libraries(libpgokit PRIVATE pgokit_api)
target_link_options(libpgokit PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
target_include_directories(libpgokit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

install(TARGETS pgokit libpgokit EXPORT pgokit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET pgokit-ir)
  install(TARGETS pgokit-ir DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/pgokit)
endif()
install(DIRECTORY ../include/pgokit TYPE INCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../examples TYPE DOC USE_SOURCE_PERMISSIONS # but not what running them has left
        REGEX "/(demo|build|plain|target|__pycache__|.gitignore|Cargo.lock|perf.data|alerts.prof|query.afdo)$" EXCLUDE)
install(PROGRAMS ../tools/gain DESTINATION ${CMAKE_INSTALL_DOCDIR}/tools)
foreach(folder IN ITEMS tools bench bench/corpus fuzz) # the pages link to theirs
  install(FILES ../${folder}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)

file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(pgokit.pc.in pgokit.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pgokit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The build folder is a CMake package too.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/pgokitConfigVersion.cmake)
write_basic_package_version_file(${package} COMPATIBILITY SameMajorVersion)
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/*.cmake)
list(APPEND modules ${CMAKE_CURRENT_SOURCE_DIR}/pgokitConfig.cmake)
foreach(module IN LISTS modules)
  configure_file(${module} ${PROJECT_BINARY_DIR} COPYONLY)
endforeach()
export(EXPORT pgokit NAMESPACE pgokit:: FILE ${PROJECT_BINARY_DIR}/pgokitTargets.cmake)
install(EXPORT pgokit NAMESPACE pgokit:: FILE pgokitTargets.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pgokit)
install(FILES ${package} ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pgokit)

find_program(PYTHON python3)
find_program(LOWDOWN lowdown)
if(PYTHON AND LOWDOWN)
  file(GLOB sources CONFIGURE_DEPENDS *.py completion.* ${PROJECT_SOURCE_DIR}/docs/*.md)
  add_custom_command(OUTPUT man/man1/pgokit.1 completions/pgokit completions/_pgokit
                     COMMAND ${CMAKE_COMMAND} -E rm -rf man
                     COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/manual.py $<TARGET_FILE:pgokit> ${LOWDOWN} man
                     COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/completions.py $<TARGET_FILE:pgokit> completions
                     DEPENDS pgokit ${sources} COMMENT "Making the man pages and the completions" VERBATIM)
  add_custom_target(manual ALL DEPENDS man/man1/pgokit.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man/ TYPE MAN)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completions/pgokit
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completions/_pgokit DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
else()
  message(WARNING "There will be no man pages or completions: making them takes python3 and lowdown.")
endif()
