set(HEARSAY_PEERS "" CACHE PATH "A prefix that holds the peers which Debian lacks")

add_library(sketch_driver OBJECT sketch.cpp peers/hdr_histogram.cpp)
target_link_libraries(sketch_driver PUBLIC hearsay::json)
find_library(HDR_LIBRARY hdr_histogram HINTS ${HEARSAY_PEERS}/lib)
if(HDR_LIBRARY)
  # After the system's folders, since the prefix has headers of other libraries too.
  target_compile_options(sketch_driver PRIVATE -idirafter${HEARSAY_PEERS}/include)
  target_link_libraries(sketch_driver PUBLIC ${HDR_LIBRARY})
endif()

# Boost.Histogram is all headers, so it is built twice: with hearsay's flags, and tuned to this processor.
foreach(name bench_sketch bench_sketch_tuned)
  add_executable(${name} peers/boost_histogram.cpp)
  target_link_libraries(${name} PRIVATE sketch_driver)
endforeach()
target_compile_options(bench_sketch_tuned PRIVATE -O3 -march=native)

add_custom_target(benchmarks DEPENDS bench_sketch bench_sketch_tuned)
foreach(name series clusters weibull lookups rows)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE hearsay::experiments)
  add_dependencies(benchmarks bench_${name})
endforeach()

find_library(SIMGRID_LIBRARY simgrid)
if(SIMGRID_LIBRARY)
  add_executable(bench_simgrid peers/simgrid_chord.cpp)
  target_link_libraries(bench_simgrid PRIVATE hearsay::experiments ${SIMGRID_LIBRARY})
  add_dependencies(benchmarks bench_simgrid)
endif()
