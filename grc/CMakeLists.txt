# SPDX-License-Identifier: GPL-3.0-or-later

# All descriptors, written and generated, are staged in one folder for GRC_BLOCKS_PATH.
file(GLOB stale ${CMAKE_CURRENT_BINARY_DIR}/*.block.yml)
if(stale)
    file(REMOVE ${stale})
endif()

file(GLOB written CONFIGURE_DEPENDS *.block.yml)
foreach(descriptor ${written})
    configure_file(${descriptor} . COPYONLY)
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS receivers.py)
execute_process(COMMAND ${PYTHON_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/receivers.py
                        ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB staged ${CMAKE_CURRENT_BINARY_DIR}/*.block.yml)
install(FILES ${staged} DESTINATION ${data_root}${GRC_BLOCKS_DIR})
