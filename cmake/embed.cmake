# The web pages work offline, so their files go into the program, each as a literal that a source includes.
find_file(CHART_JS_FILE chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

function(embed_text name text)
  string(LENGTH "${text}" length)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  file(GENERATE OUTPUT generated/${name}.inc CONTENT "{\"${bytes}\", ${length}}\n")
endfunction()

function(read_watched path variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

foreach(path web/page.html web/page.css web/page.js docs/openapi.yaml ${CHART_JS_FILE})
  read_watched(${path} text)
  cmake_path(GET path FILENAME name)
  embed_text(${name} "${text}")
endforeach()

# A report is one file.
read_watched(${CHART_JS_FILE} chart_js)
read_watched(web/report.js report_js)
read_watched(web/report.html report)
string(REPLACE "@CHART_JS@" "${chart_js}" report "${report}")
string(REPLACE "@REPORT_JS@" "${report_js}" report "${report}")
embed_text(report.html "${report}")

set_source_files_properties(src/experiments/report.cpp src/agent/api/pages.cpp PROPERTIES
                            COMPILE_OPTIONS -Wno-overlength-strings INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
