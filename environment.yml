# SPDX-License-Identifier: GPL-3.0-or-later
name: gr-robust
channels: [conda-forge, nodefaults]
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc
  - gnuradio-qtgui
  - gnuradio-soapy
  - gnuradio-uhd
  # Later builds are for Qt 6, and abort GNU Radio's Qt 5 windows.
  - qwt=6.3.0=*_0
  # ./run adds the rest to any environment that has GNU Radio.
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - pybind11
  - libboost-devel
  - eigen
  - libhwy
  - scipy
  - matplotlib-base
  - tqdm
  - pysoundfile
  - pip
