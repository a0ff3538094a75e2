set(HEARSAY_PEERS "" CACHE PATH "A prefix that holds the peers which Debian lacks")

add_executable(bench_sketch sketch.cpp peers/boost_histogram.cpp peers/hdr_histogram.cpp)
target_link_libraries(bench_sketch PRIVATE hearsay::json)
# Boost.Histogram is all headers, so it gets every flag that helps. hearsay is built as it is released.
set_source_files_properties(peers/boost_histogram.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
find_library(HDR_LIBRARY hdr_histogram HINTS ${HEARSAY_PEERS}/lib)
if(HDR_LIBRARY)
  # After the system's folders, since the prefix has headers of other libraries too.
  set_source_files_properties(peers/hdr_histogram.cpp PROPERTIES COMPILE_OPTIONS "-idirafter${HEARSAY_PEERS}/include")
  target_link_libraries(bench_sketch PRIVATE ${HDR_LIBRARY})
endif()

add_executable(bench_series series.cpp)
target_link_libraries(bench_series PRIVATE hearsay::sim)

add_custom_target(benchmarks DEPENDS bench_sketch bench_series)
