# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(gnuradio-robust SHARED ${sources})
target_include_directories(
    gnuradio-robust
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(
    gnuradio-robust
    PUBLIC gnuradio::gnuradio-runtime gnuradio::gnuradio-digital
    PRIVATE gnuradio::gnuradio-fec gnuradio::gnuradio-fft gnuradio::gnuradio-filter
            Eigen3::Eigen hwy::hwy)
# The kernels keep vectors in structs, which scalable vectors forbid. Arm uses NEON.
target_compile_definitions(
    gnuradio-robust
    PRIVATE "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_features(gnuradio-robust PUBLIC cxx_std_17)
set_target_properties(gnuradio-robust PROPERTIES DEFINE_SYMBOL gnuradio_robust_EXPORTS)
if(NOT SKBUILD) # A wheel cannot hold the symbolic links.
    set_target_properties(
        gnuradio-robust PROPERTIES VERSION ${PROJECT_VERSION}
                                   SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
install(TARGETS gnuradio-robust EXPORT gnuradio-robustTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
