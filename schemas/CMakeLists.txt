# Each schema is compiled to its binary form, which the engine embeds and reads by reflection.
find_program(FLATC flatc REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS *.fbs)
foreach(schema IN LISTS schemas)
    get_filename_component(name ${schema} NAME_WE)
    set(binary ${CMAKE_CURRENT_BINARY_DIR}/${name}.bfbs)
    add_custom_command(OUTPUT ${binary} DEPENDS ${schema}
        COMMAND ${FLATC} --binary --schema --bfbs-comments -o ${CMAKE_CURRENT_BINARY_DIR} ${schema})
    list(APPEND binaries ${binary})
endforeach()
add_custom_target(passlens_schemas DEPENDS ${binaries})
set(PASSLENS_SCHEMAS ${binaries} PARENT_SCOPE)
