# SPDX-License-Identifier: GPL-3.0-or-later
# Finds the libraries, and says what to do when GNU Radio is missing or does not fit.

# GNU Radio comes first: it chooses the Python interpreter that it was built for.
set(gnuradio_components blocks fft filter analog digital fec)
find_package(Gnuradio CONFIG COMPONENTS ${gnuradio_components})
if(NOT Gnuradio_FOUND OR NOT Gnuradio_VERSION MATCHES "^3\\.10\\.")
    set(found "none")
    if(Gnuradio_FOUND)
        set(found "${Gnuradio_VERSION} in ${Gnuradio_DIR}")
    endif()
    message(
        FATAL_ERROR
            "gr-robust needs GNU Radio 3.10 with its headers, and found ${found}.\n"
            "  Debian, Ubuntu: sudo apt install gnuradio gnuradio-dev\n"
            "  conda:          conda env create -f environment.yml; conda activate gr-robust\n"
            "  elsewhere:      set CMAKE_PREFIX_PATH to GNU Radio's prefix\n"
            "Then configure in an empty build folder.")
endif()
# GNU Radio's libraries keep their ABI within a release such as 3.10.5.
string(REGEX MATCH "^3\\.10\\.([0-9]+)" gnuradio_release ${Gnuradio_VERSION})
math(EXPR gnuradio_next_minor "${CMAKE_MATCH_1} + 1")
set(python_release ${PYTHON_VERSION_MAJOR}.${PYTHON_VERSION_MINOR})

if(SKBUILD)
    execute_process(
        COMMAND ${Python_EXECUTABLE} -c "import sys; print('%d.%d' % sys.version_info[:2], end='')"
        OUTPUT_VARIABLE pip_python_release)
    if(NOT pip_python_release STREQUAL python_release)
        message(
            FATAL_ERROR
                "pip runs on Python ${pip_python_release}, but GNU Radio was built for Python "
                "${python_release}. Use the pip of this environment:\n"
                "  ${PYTHON_EXECUTABLE} -m venv --system-site-packages FOLDER")
    endif()
endif()

find_package(pybind11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED CONFIG)
