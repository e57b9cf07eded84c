# SPDX-License-Identifier: GPL-3.0-or-later
# Lets cpack make a .deb for the GNU Radio and the Python that it was built with.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "gr-robust developers")
set(CPACK_PACKAGE_DESCRIPTION
    "Equalizers, a sequence detector, blind source separation and a packet link,
with their GNU Radio Companion blocks, Python module and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
math(EXPR python_next_minor "${PYTHON_VERSION_MINOR} + 1")
string(
    JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuradio (>= ${gnuradio_release})" "gnuradio (<< 3.10.${gnuradio_next_minor})"
    "python3 (>= ${python_release})" "python3 (<< 3.${python_next_minor})"
    python3-matplotlib python3-numpy python3-scipy python3-soundfile python3-tqdm)
# Companion's window needs the first, and C++ programs the second.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gir1.2-gtk-3.0, gnuradio-dev")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
