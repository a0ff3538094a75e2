cmake_minimum_required(VERSION 3.25)
project(stats_example LANGUAGES CXX)

# With -DHEARSAY_GIT=URL, hearsay is fetched and built here. Otherwise it must be installed.
if(HEARSAY_GIT)
  include(FetchContent)
  FetchContent_Declare(hearsay GIT_REPOSITORY ${HEARSAY_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(hearsay)
else()
  find_package(hearsay 0.1 REQUIRED COMPONENTS stats)
endif()

add_executable(stats_example main.cpp)
target_link_libraries(stats_example PRIVATE hearsay::stats)
