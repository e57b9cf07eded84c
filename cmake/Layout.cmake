# SPDX-License-Identifier: GPL-3.0-or-later
# Where the installed files go, where that differs from GNU Radio's own choice.
include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # GNU Radio may be outside the loader's path.

if(SKBUILD)
    # A wheel's root is site-packages, and the library lies beside the extension.
    set(GR_PYTHON_DIR .)
    set(CMAKE_INSTALL_LIBDIR gnuradio/robust)
    set(CMAKE_INSTALL_BINDIR gnuradio/robust)
    set(data_root ${SKBUILD_DATA_DIR}/)
elseif(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version
       AND NOT DEFINED CACHE{GR_PYTHON_DIR})
    # GNU Radio picks site-packages, which Debian's Python does not search.
    set(GR_PYTHON_DIR lib/python3/dist-packages)
endif()

# The relative path between two install destinations, which holds wherever the prefix moves.
function(installed_path result)
    cmake_parse_arguments(arg "" "FROM;TO" "" ${ARGN})
    cmake_path(ABSOLUTE_PATH arg_FROM BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
    cmake_path(ABSOLUTE_PATH arg_TO BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
    cmake_path(RELATIVE_PATH arg_TO BASE_DIRECTORY ${arg_FROM})
    set(${result} ${arg_TO} PARENT_SCOPE)
endfunction()
