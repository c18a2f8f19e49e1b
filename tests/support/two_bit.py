"""An encoder for UCSC's 2bit format."""

import struct

import numpy as np

SIGNATURE = 0x1A412743


def encode_two_bit(name, letters):
    """Return a 2bit file of one record. `name` is bytes; `letters` has 4n upper-case bases."""
    packed = np.array(["TCAG".index(base) for base in letters]).reshape(-1, 4) @ [64, 16, 4, 1]
    index = struct.pack("<4IB", SIGNATURE, 0, 1, 0, len(name)) + name
    record_header = struct.pack("<5I", len(index) + 4, len(letters), 0, 0, 0)
    return index + record_header + bytes(packed.tolist())
