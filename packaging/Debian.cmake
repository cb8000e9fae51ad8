# cpack -G DEB. dpkg-shlibdeps finds the libraries that are linked; what is loaded later is listed here.
set(CPACK_PACKAGE_CONTACT "passlens <passlens@passlens.invalid>" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows what export passes do to a PyTorch model")

set(CPACK_DEBIAN_CLI_PACKAGE_NAME passlens-cli)
set(CPACK_DEBIAN_CLI_PACKAGE_DEPENDS graphviz) # for its dot plugin, which Debian's releases put in different packages
set(CPACK_DEBIAN_CLI_DESCRIPTION "The command line runs passes, compares and checks graphs, and writes compile
specs. It needs no Qt and no display. Samples and the manual come with it.")

set(CPACK_DEBIAN_WINDOW_PACKAGE_NAME passlens)
set(CPACK_DEBIAN_WINDOW_PACKAGE_DEPENDS "graphviz, qt6-qpa-plugins, qt6-svg-plugins | libqt6svg6, fonts-dejavu-core")
set(CPACK_DEBIAN_WINDOW_PACKAGE_RECOMMENDS "passlens-cli, qt6-wayland")
set(CPACK_DEBIAN_WINDOW_DESCRIPTION "The window draws a model's graph before and after each rewrite, with the reason
for it. It also compares graphs and replays recordings of an export.")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libpasslens-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "libfmt-dev, libsimdjson-dev, libzip-dev, libgraphviz-dev, libflatbuffers-dev, pkgconf | pkg-config")
set(CPACK_DEBIAN_DEV_DESCRIPTION "The engine as a static library, with the headers and the CMake package that a
program needs to add passes of its own.")
include(CPack)
