# SPDX-License-Identifier: GPL-3.0-or-later
# A project of its own, which uses an installed gr-robust.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX C)

find_package(gnuradio-robust 0.1 REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE gnuradio::gnuradio-robust gnuradio::gnuradio-blocks)
