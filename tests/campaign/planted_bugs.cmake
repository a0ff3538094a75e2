# Shows that the checker can fail. Each test builds the campaign with one line of the product changed, and
# passes only if the campaign then makes the complaint named.
function(plant_bug name file right wrong complaint)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} source)
  string(REPLACE "${right}" "${wrong}" mutant "${source}")
  if(mutant STREQUAL source)
    message(FATAL_ERROR "Cannot plant the bug ${name}: ${file} no longer has '${right}'")
  endif()
  file(GENERATE OUTPUT ${name}.cpp CONTENT "${mutant}")
  add_executable(bug_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(bug_${name} PRIVATE campaign_main)
  set_target_properties(bug_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME catches_${name} COMMAND bug_${name} 1 150 12)
  set_tests_properties(catches_${name} PROPERTIES PASS_REGULAR_EXPRESSION "FAILED[^\n]*${complaint}")
endfunction()

plant_bug(report_of_lost_child_kept src/protocols/watch/lend.cpp
          "children_.erase(peer);" "" "has the verdict")
plant_bug(round_joined_twice src/protocols/collect.cpp
          "wire::Reply{.round = ask.round," "wire::Reply{.round = ask.round, .nodes = 1," "a collect counted")
plant_bug(minority_says_ok src/node/watch/board.cpp
          "if (cut_off) {" "if (false) {" "(says ok in a minority|shows ok)")
plant_bug(edit_not_saved src/node/node.cpp
          "/*entry*/) { unsaved_ = true; }" "/*entry*/) { save_soon(); }" "an edit of [^ ]* was lost")
