# Compiled only by the preset `sanitize`, but configured by every one, so that the linter knows its flags.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The one file of the agent that it needs, which spares building the rest under the sanitizers.
add_executable(fuzz EXCLUDE_FROM_ALL ${sources} ${PROJECT_SOURCE_DIR}/src/agent/state_dir.cpp)
target_include_directories(fuzz PRIVATE ..)
target_link_libraries(fuzz PRIVATE hearsay::sim hearsay::ingest)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
