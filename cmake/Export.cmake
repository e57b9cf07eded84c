# SPDX-License-Identifier: GPL-3.0-or-later
# Installs what find_package(gnuradio-robust) needs.
include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/cmake/gnuradio-robust)
list(JOIN gnuradio_components " " components)
configure_file(cmake/gnuradio-robustConfig.cmake.in ${package}Config.cmake @ONLY)
write_basic_package_version_file(${package}ConfigVersion.cmake COMPATIBILITY SameMinorVersion)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-robust)
install(FILES ${package}Config.cmake ${package}ConfigVersion.cmake DESTINATION ${destination})
install(EXPORT gnuradio-robustTargets NAMESPACE gnuradio:: DESTINATION ${destination})
install(DIRECTORY include/ TYPE INCLUDE)
