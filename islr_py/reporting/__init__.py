"""Sections and figures -> HTML -> PDF."""
