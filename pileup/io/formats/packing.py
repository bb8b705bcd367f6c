"""How CMSSW packs the members of pat::PackedCandidate and pat::PackedGenParticle into few bits."""

import numpy as np

from pileup.events import Array

_HALF_FLOATS = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)  # faster than numpy's cast
_CHARGES = np.zeros(1 << 16, np.int8)  # by the low bits of a PDG code
_CHARGES[[211, -211, 11, -11, 13, -13]] = 1, -1, -1, 1, -1, 1
_SIGNED_BYTES = np.arange(256, dtype=np.uint8).view(np.int8).astype(np.float32)
_LOG_WEIGHTS = (1 + np.where(_SIGNED_BYTES < 0, -1, 1) * np.exp(2 * abs(_SIGNED_BYTES) / 63 - 2)).astype(np.float32) / 2


def numbers_at(raw: Array, starts: Array, offset: int, dtype: str) -> Array:
    """The number that lies `offset` bytes after each of `starts`."""
    stored = np.dtype(dtype)
    places = starts[:, None] + offset + np.arange(stored.itemsize)
    return raw[places].view(stored)[:, 0].astype(stored.newbyteorder("="))


def half_float(bits: Array) -> Array:
    return _HALF_FLOATS.take(bits)


def _fixed_point(bits: Array, limit: float) -> Array:
    return bits.astype(np.int16) * np.float32(limit) / np.float32(32767)


def eta(bits: Array) -> Array:
    return _fixed_point(bits, 6)


def phi(bits: Array) -> Array:
    return _fixed_point(bits, 3.2)


def eta_from_rapidity(rapidity: Array, pt: Array, mass: Array) -> Array:
    pt = half_float(pt)
    pz = np.sinh(eta(rapidity)) * np.hypot(pt, half_float(mass))
    return np.arcsinh(np.divide(pz, pt, out=np.zeros_like(pz), where=pt > 0))


def charge(pdg_id: Array) -> Array:
    return _CHARGES.take(pdg_id.astype(np.uint16))


def quality(flags: Array) -> Array:
    return (flags & 7).astype(np.int8)


def puppi_weight(code: Array, difference: Array | None = None) -> Array:
    """With the `difference`, the weight without leptons. The code is unsigned and linear from class version 33."""
    if code.dtype == np.int8:
        return _LOG_WEIGHTS.take((code if difference is None else code + difference).view(np.uint8))
    weight = code / np.float32(255)
    return weight if difference is None else np.clip(weight + difference / np.float32(127), 0, 1)


def dz(bits: Array) -> Array:
    """In cm from the own vertex."""
    return half_float(bits) / 100


def dz_error(variance: Array) -> Array:
    """In cm, and NaN for the soft tracks whose errors were not kept."""
    squared = half_float(variance)
    return np.sqrt(np.where(squared > 0, squared, np.float32("nan"))) / 100


def time_error(code: Array) -> Array:
    """In ns, and NaN where no time was measured."""
    return np.where(code > 0, 0.002 * np.exp2(code / 32), np.nan)


def time(code: Array, error_code: Array) -> Array:
    """In ns from the own vertex, if it has an error. Even codes count 128ths of that; odd ones are logarithmic."""
    far = np.sign(code) * 0.0002 * np.exp2(np.minimum(np.abs(code.astype(np.int32)) // 2, 2047) / 64)
    return np.where(code % 2 & (error_code > 0), far, code / 128 * time_error(error_code))
