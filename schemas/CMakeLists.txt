# Each spec's schema is compiled to its binary form, which the engine embeds and reads by reflection.
find_program(FLATC flatc REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS *.fbs)
foreach(schema IN LISTS schemas)
    get_filename_component(name ${schema} NAME_WE)
    set(binary ${CMAKE_CURRENT_BINARY_DIR}/${name}.bfbs)
    add_custom_command(OUTPUT ${binary} DEPENDS ${schema}
        COMMAND ${FLATC} --binary --schema --bfbs-comments -o ${CMAKE_CURRENT_BINARY_DIR} ${schema})
    list(APPEND binaries ${binary})
endforeach()

# A program can be large, so it is read through generated code instead.
set(program ${CMAKE_CURRENT_SOURCE_DIR}/programs/pte_program.fbs)
add_custom_command(OUTPUT pte_program_generated.h DEPENDS ${program}
    COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${program})

add_custom_target(passlens_schemas DEPENDS ${binaries} pte_program_generated.h)
set(PASSLENS_SCHEMAS ${binaries} PARENT_SCOPE)
