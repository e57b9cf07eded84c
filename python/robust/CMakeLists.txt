# SPDX-License-Identifier: GPL-3.0-or-later

# The package is staged here, so that it runs from the build tree.
set(staged ${PROJECT_BINARY_DIR}/python/gnuradio/robust)
set(installed ${GR_PYTHON_DIR}/gnuradio/robust)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(_robust NO_EXTRAS ${sources})
target_include_directories(_robust PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(_robust PRIVATE gnuradio-robust Eigen3::Eigen Boost::boost)

# conda-forge blanks pybind11's ABI tags. Ours must match, or gr::block is unknown to us.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blanked_abi REGEX PYBIND11_BUILD_ABI)
if(blanked_abi)
    target_compile_definitions(_robust PRIVATE PYBIND11_COMPILER_TYPE=""
                                               PYBIND11_BUILD_ABI="")
endif()

installed_path(library_dir FROM ${installed} TO ${CMAKE_INSTALL_LIBDIR})
set_target_properties(
    _robust
    PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${staged}
               INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${library_dir}")
install(TARGETS _robust DESTINATION ${installed})

configure_file(built_for.json.in ${staged}/built_for.json) # for _extension.py
install(FILES ${staged}/built_for.json DESTINATION ${installed})

file(GLOB_RECURSE modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     *.py *.pyi py.typed)
foreach(module ${modules})
    get_filename_component(folder ${module} DIRECTORY)
    file(MAKE_DIRECTORY ${staged}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${staged}/${module}
         COPY_ON_ERROR SYMBOLIC)
    install(FILES ${module} DESTINATION ${installed}/${folder})
endforeach()

# GNU Radio searches the folder of its __init__.py first. With a link to that here, an installed
# gr-robust cannot hide the build. The link is never installed.
execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -c "import gnuradio, os; print(os.path.realpath(gnuradio.__file__), end='')"
    OUTPUT_VARIABLE gnuradio_init ERROR_QUIET)
if(gnuradio_init)
    file(CREATE_LINK ${gnuradio_init} ${staged}/../__init__.py SYMBOLIC RESULT ignored)
endif()
