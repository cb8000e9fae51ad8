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

# Programs, their delegates and their profiles can be large, so they are read through generated code instead.
file(GLOB programs CONFIGURE_DEPENDS programs/*.fbs)
foreach(schema IN LISTS programs)
    get_filename_component(name ${schema} NAME_WE)
    add_custom_command(OUTPUT ${name}_generated.h DEPENDS ${schema}
        COMMAND ${FLATC} --cpp --scoped-enums --reflect-names -o ${CMAKE_CURRENT_BINARY_DIR} ${schema})
    list(APPEND headers ${name}_generated.h)
endforeach()

add_custom_target(passlens_schemas DEPENDS ${binaries} ${headers})
set(PASSLENS_SCHEMAS ${binaries} PARENT_SCOPE)
