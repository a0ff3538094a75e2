cmake_minimum_required(VERSION 3.25)
project(hearsay VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Statistics about a fleet of machines, with no central server")

# Inside another project, only what is asked for is built, and only its dependencies are needed.
option(HEARSAY_PROGRAM "Build the hearsay program" ${PROJECT_IS_TOP_LEVEL})
find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp)
find_path(sodium_INCLUDE_DIR sodium.h)
if(HEARSAY_PROGRAM OR (protozero_INCLUDE_DIR AND sodium_INCLUDE_DIR))
  set(can_build_node ON)
endif()
option(HEARSAY_NODE "Build hearsay::node" ${can_build_node})
option(HEARSAY_TESTS "Build the tests" OFF)
option(HEARSAY_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# One library for each folder of src/. A layer links only the layers above it in this list.
# The libraries after HEADERS are needed only to compile it.
function(hearsay_layer name)
  cmake_parse_arguments(layer "" "" HEADERS ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(hearsay_${name} STATIC ${sources})
  add_library(hearsay::${name} ALIAS hearsay_${name})
  set_target_properties(hearsay_${name} PROPERTIES EXPORT_NAME ${name} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
  target_compile_features(hearsay_${name} PUBLIC cxx_std_20)
  target_include_directories(hearsay_${name} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(hearsay_${name} ${layer_UNPARSED_ARGUMENTS})
  foreach(library ${layer_HEADERS})
    target_link_libraries(hearsay_${name} PUBLIC $<BUILD_INTERFACE:${library}>)
  endforeach()
endfunction()

hearsay_layer(core PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash)
# From fmt 12.2 on, fmt/core.h needs this for fmt::format. With older ones it compiles much faster than format.h.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(hearsay_core PUBLIC $<BUILD_INTERFACE:FMT_DEPRECATED_HEAVY_CORE>)
endif()
hearsay_layer(stats PUBLIC hearsay::core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> HEADERS Boost::headers)
# No result depends on how it rounds.
set_source_files_properties(src/stats/clusters/screen.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

if(HEARSAY_NODE)
  hearsay_layer(wire PUBLIC hearsay::stats PRIVATE PkgConfig::sodium HEADERS protozero)
  hearsay_layer(protocols PUBLIC hearsay::wire)
  hearsay_layer(node PUBLIC hearsay::protocols)
endif()

if(HEARSAY_PROGRAM)
  hearsay_layer(table PUBLIC hearsay::stats PRIVATE csv simdjson::simdjson ZLIB::ZLIB absl::time)
  hearsay_layer(ingest PUBLIC hearsay::node hearsay::table absl::node_hash_map PRIVATE simdjson::simdjson)
  hearsay_layer(json PUBLIC hearsay::node hearsay::table nlohmann_json::nlohmann_json
                     PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)
  hearsay_layer(sim PUBLIC hearsay::node hearsay::table PRIVATE Threads::Threads)
  hearsay_layer(experiments PUBLIC hearsay::sim hearsay::json)
  hearsay_layer(agent PUBLIC hearsay::ingest hearsay::json absl::time
                      PRIVATE absl::strings OpenSSL::SSL PkgConfig::nats PkgConfig::prometheus Threads::Threads)
  include(cmake/embed.cmake)

  file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
  add_executable(hearsay ${cli_sources})
  target_compile_definitions(hearsay PRIVATE HEARSAY_VERSION="${PROJECT_VERSION}")
  target_link_libraries(hearsay PRIVATE hearsay::agent hearsay::experiments CLI11::CLI11)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(HEARSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
