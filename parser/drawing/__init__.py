"""Draws trees for a terminal or as SVG."""
