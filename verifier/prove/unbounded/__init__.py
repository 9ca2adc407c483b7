"""The prover for all sizes and horizons. It writes a certificate, and the kernel has the last word."""

from verifier.prove.unbounded.certificate import Stuck, certify, prove

__all__ = ["Stuck", "certify", "prove"]
