# SPDX-License-Identifier: GPL-3.0-or-later
installed_path(python_dir FROM ${CMAKE_INSTALL_BINDIR} TO ${GR_PYTHON_DIR})
configure_file(gr-robust.in gr-robust @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/gr-robust TYPE BIN)
