# cmake -DOUTPUT=file.cpp -DFILES=a|b -P embed.cmake
# Writes the definition of passlens::embeddedFile(), so that the programs need no data files beside them.
string(REPLACE "|" ";" FILES "${FILES}")
set(index 0)
foreach(path IN LISTS FILES)
    get_filename_component(name ${path} NAME)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}") # a list, since MSVC limits the length of a string
    string(APPEND arrays "alignas(8) const unsigned char file${index}[] = {${bytes}0};\n")
    string(APPEND cases "    if (name == \"${name}\") "
        "return {reinterpret_cast<const char*>(file${index}), sizeof file${index} - 1};\n")
    math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"engine/support/embedded.h\"\n${arrays}"
    "std::string_view passlens::embeddedFile(std::string_view name)\n{\n${cases}    return {};\n}\n")
