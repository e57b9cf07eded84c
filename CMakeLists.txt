# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)
project(
    gr-robust
    VERSION 0.1.0
    DESCRIPTION "GNU Radio blocks for impulsive noise, multipath and interference"
    LANGUAGES CXX C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layout.cmake)

option(BUILD_TESTING "Build the tests" ON)
option(ROBUST_WERROR "Treat compiler warnings as errors" OFF)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${ROBUST_WERROR}>:-Werror>)
    # Complex products and square roots inline only without C's NaN and errno rules.
    add_compile_options(-fno-math-errno -fno-plt)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC merges neighbouring scalars into loads that stall behind the stores before them.
    add_compile_options(-fcx-limited-range -fno-tree-slp-vectorize)
    add_compile_options(-fno-semantic-interposition) # Exported methods may be inlined too.
    add_compile_options(-Wno-psabi) # Notes on how GCC passed complex members before 4.4.
endif()

file(WRITE ${PROJECT_BINARY_DIR}/python-executable ${PYTHON_EXECUTABLE}) # for ./run

add_subdirectory(grc)
add_subdirectory(lib)
add_subdirectory(python/robust)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()

install(DIRECTORY examples/ DESTINATION ${data_root}${GR_PKG_DATA_DIR}/examples/robust
        FILES_MATCHING PATTERN "*.grc")

# A wheel has no C++ interface, and pip itself makes the commands and uninstalls.
if(NOT SKBUILD)
    add_subdirectory(apps)
    install(FILES LICENSE TYPE DOC RENAME copyright)
    include(cmake/Export.cmake)
    include(cmake/DebianPackage.cmake)
    add_custom_target(uninstall ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/Uninstall.cmake)
endif()
