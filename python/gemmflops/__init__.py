"""Carries the gemmflops program, in bin/, with its header and its pages."""
