# find_package(pgokit) gives the program pgokit::pgokit, the library pgokit::libpgokit, and pgokit_optimize().
include("${CMAKE_CURRENT_LIST_DIR}/pgokitTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/pgokit-optimize.cmake")
