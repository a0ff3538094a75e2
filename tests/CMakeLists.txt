find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
# The interpreter that the system's own pytest and NumPy packages belong to.
find_program(HEARSAY_PYTHON python3 HINTS /usr/bin REQUIRED)

foreach(suite unit fleet)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${suite}_tests ${sources})
  target_include_directories(${suite}_tests PRIVATE .)
  target_link_libraries(${suite}_tests PRIVATE hearsay::sim hearsay::agent Eigen3::Eigen GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${suite} COMMAND ${suite}_tests)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

add_library(campaign_main OBJECT campaign/main.cpp)
target_link_libraries(campaign_main PUBLIC hearsay::sim)
add_executable(campaign)
target_link_libraries(campaign PRIVATE campaign_main)
add_test(NAME campaign COMMAND campaign 1 1000)
add_test(NAME campaign_dremo COMMAND campaign 1 1000 20 30 dremo)
include(campaign/planted_bugs.cmake)

add_test(NAME end_to_end COMMAND ${HEARSAY_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
set_tests_properties(end_to_end PROPERTIES ENVIRONMENT HEARSAY_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
