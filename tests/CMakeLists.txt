# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB suites CONFIGURE_DEPENDS qa_*.py)
foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_test(NAME ${name} COMMAND ${PYTHON_EXECUTABLE} -B ${suite})
    set_tests_properties(
        ${name}
        PROPERTIES TIMEOUT 600
                   ENVIRONMENT_MODIFICATION
                   "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python")
endforeach()
