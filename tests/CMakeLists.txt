# SPDX-License-Identifier: GPL-3.0-or-later
set(ROBUST_TEST_PYTHON ${PYTHON_EXECUTABLE} CACHE FILEPATH "The Python that runs the tests")

set(from_build_tree PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
                    GRC_BLOCKS_PATH=set:${PROJECT_BINARY_DIR}/grc)
file(GLOB suites CONFIGURE_DEPENDS qa_*.py)
foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_test(NAME ${name} COMMAND ${ROBUST_TEST_PYTHON} -B ${suite})
    set_tests_properties(
        ${name}
        PROPERTIES TIMEOUT 600
                   ENVIRONMENT_MODIFICATION
                   "${from_build_tree}")
endforeach()

# qa_grc compiles a C++ flowgraph.
set(includes "$<JOIN:$<TARGET_PROPERTY:gnuradio-robust,INCLUDE_DIRECTORIES>,|-I>")
set_property(
    TEST qa_grc
    PROPERTY ENVIRONMENT
             "ROBUST_COMPILE=${CMAKE_CXX_COMPILER}|-std=c++17|-fsyntax-only|-I${includes}")

include(CheckFunctionExists)
check_function_exists(__libc_malloc HAVE_GLIBC_MALLOC) # which qa_allocation wraps
if(HAVE_GLIBC_MALLOC)
    add_executable(qa_allocation qa_allocation.cc)
    target_include_directories(qa_allocation PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(qa_allocation PRIVATE gnuradio-robust Eigen3::Eigen Boost::boost)
    add_test(NAME qa_allocation COMMAND qa_allocation)
endif()

add_executable(qa_live_setters qa_live_setters.cc)
target_link_libraries(qa_live_setters PRIVATE gnuradio-robust gnuradio::gnuradio-blocks)
add_test(NAME qa_live_setters COMMAND qa_live_setters)

# The receiver's policy classes, each on its own.
foreach(name qa_link_loops qa_link_monitors qa_link_supervisor)
    add_executable(${name} ${name}.cc)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(${name} PRIVATE gnuradio-robust Boost::boost)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
