# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulations built on the public API. They are not part of it."""
