# SPDX-License-Identifier: GPL-3.0-or-later
# Removes what the last install from this build folder put in place.
cmake_minimum_required(VERSION 3.22)

if(NOT EXISTS ${CMAKE_BINARY_DIR}/install_manifest.txt)
    message(FATAL_ERROR "Nothing was installed from ${CMAKE_BINARY_DIR}.")
endif()
file(STRINGS ${CMAKE_BINARY_DIR}/install_manifest.txt files ENCODING UTF-8)
list(TRANSFORM files PREPEND "$ENV{DESTDIR}")

foreach(file IN LISTS files)
    message(STATUS "Uninstalling: ${file}")
    # Unlike file(REMOVE), this fails without permission.
    execute_process(COMMAND ${CMAKE_COMMAND} -E rm -f ${file} COMMAND_ERROR_IS_FATAL ANY)

    cmake_path(GET file PARENT_PATH folder)
    if(file MATCHES "\\.py$")
        file(REMOVE_RECURSE ${folder}/__pycache__)
    endif()
    # Empty folders go too: Python would import one as a package.
    while(folder MATCHES "/gnuradio|/gr-robust$")
        execute_process(COMMAND rmdir ${folder} ERROR_QUIET)
        cmake_path(GET folder PARENT_PATH folder)
    endwhile()
endforeach()
