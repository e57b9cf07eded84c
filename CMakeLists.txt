# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)
project(gr-robust VERSION 0.1.0 LANGUAGES CXX C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
# GNU Radio comes first: it chooses the Python interpreter that it was built for.
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks fft filter analog digital fec)
find_package(pybind11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED CONFIG)

option(ROBUST_WERROR "Treat compiler warnings as errors" OFF)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${ROBUST_WERROR}>:-Werror>)
    # Complex products and square roots inline only without C's NaN and errno rules.
    add_compile_options(-fno-math-errno -fno-plt)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC merges neighbouring scalars into loads that stall behind the stores before them.
    add_compile_options(-fcx-limited-range -fno-tree-slp-vectorize)
endif()

file(WRITE ${PROJECT_BINARY_DIR}/python-executable ${PYTHON_EXECUTABLE}) # for ./run

add_subdirectory(lib)
add_subdirectory(python/robust)
enable_testing()
add_subdirectory(tests)

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY grc/ DESTINATION ${GRC_BLOCKS_DIR})
install(DIRECTORY examples/ DESTINATION ${GR_PKG_DATA_DIR}/examples/robust
        FILES_MATCHING PATTERN "*.grc")
