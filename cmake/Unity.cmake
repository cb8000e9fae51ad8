# With PASSLENS_UNITY, the sources of each folder are compiled as one, so the standard library and Qt are parsed once
# per folder. That is what keeps a first build and clang-tidy short. It asks that file-local names differ within a
# folder. Files after the target stay on their own: each hides a library's headers from the rest.
function(passlens_unite_folders target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${PASSLENS_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        cmake_path(GET source FILENAME name)
        if(group AND NOT name IN_LIST ARGN)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endif()
    endforeach()
endfunction()
