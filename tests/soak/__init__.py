# SPDX-License-Identifier: GPL-3.0-or-later
"""The soak test: ./run soak"""
