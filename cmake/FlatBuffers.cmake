# Generated code compiles only with the headers of the flatc that wrote it. The PATH may hold another flatc, such as
# that of ExecuTorch's wheel, so the one that lies beside the headers comes first.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/idl.h REQUIRED)
cmake_path(GET FLATBUFFERS_INCLUDE_DIR PARENT_PATH prefix)
find_library(FLATBUFFERS_LIBRARY NAMES libflatbuffers.a flatbuffers HINTS ${prefix}/lib REQUIRED)
find_program(FLATC flatc HINTS ${prefix}/bin REQUIRED)

file(STRINGS ${FLATBUFFERS_INCLUDE_DIR}/flatbuffers/base.h version
    REGEX "^#define FLATBUFFERS_VERSION_(MAJOR|MINOR|REVISION) ")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
execute_process(COMMAND ${FLATC} --version OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT answer MATCHES " ${version}$")
    message(FATAL_ERROR "The FlatBuffers headers in ${FLATBUFFERS_INCLUDE_DIR} have version ${version}, "
        "but ${FLATC} is ${answer}. Name the flatc of those headers with -DFLATC=PATH.")
endif()
