include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(PkgConfig)
pkg_check_modules(xxhash REQUIRED QUIET IMPORTED_TARGET libxxhash)
include(${CMAKE_CURRENT_LIST_DIR}/stats.cmake)
set(hearsay_stats_FOUND TRUE)

# hearsay::stats alone must not need libsodium.
pkg_check_modules(sodium QUIET IMPORTED_TARGET libsodium)
if(sodium_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/node.cmake OPTIONAL RESULT_VARIABLE hearsay_node_FOUND)
endif()

foreach(component ${hearsay_FIND_COMPONENTS})
  if(hearsay_FIND_REQUIRED_${component} AND NOT hearsay_${component}_FOUND)
    set(hearsay_FOUND FALSE)
    set(hearsay_NOT_FOUND_MESSAGE "It has no component ${component}. There are stats and, given libsodium, node.")
  endif()
endforeach()
