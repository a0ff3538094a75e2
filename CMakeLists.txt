cmake_minimum_required(VERSION 3.25)
project(hearsay VERSION 0.1.0 LANGUAGES CXX)

option(HEARSAY_TESTS "Build the tests" OFF)
option(HEARSAY_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# One library for each folder of src/. A layer links only the layers above it in this list.
function(hearsay_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(hearsay_${name} STATIC ${sources})
  add_library(hearsay::${name} ALIAS hearsay_${name})
  target_include_directories(hearsay_${name} PUBLIC include src)
  target_link_libraries(hearsay_${name} ${ARGN})
endfunction()

hearsay_layer(core PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash)
hearsay_layer(stats PUBLIC hearsay::core PRIVATE Eigen3::Eigen Boost::headers)
hearsay_layer(wire PUBLIC hearsay::stats protozero PRIVATE PkgConfig::sodium)
hearsay_layer(protocols PUBLIC hearsay::wire Boost::headers)
hearsay_layer(node PUBLIC hearsay::protocols)
hearsay_layer(table PUBLIC hearsay::stats PRIVATE csv simdjson::simdjson ZLIB::ZLIB absl::time)
hearsay_layer(json PUBLIC hearsay::node hearsay::table nlohmann_json::nlohmann_json
                   PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)
hearsay_layer(sim PUBLIC hearsay::json PRIVATE Threads::Threads)
include(cmake/report_page.cmake)
hearsay_layer(agent PUBLIC hearsay::json PRIVATE simdjson::simdjson spdlog::spdlog absl::time Threads::Threads)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(hearsay ${cli_sources})
target_compile_definitions(hearsay PRIVATE HEARSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(hearsay PRIVATE hearsay::agent hearsay::sim CLI11::CLI11)

if(HEARSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
