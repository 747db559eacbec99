"""Ed25519, from the libsodium that the programs use."""

import ctypes
import ctypes.util

SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))


class Key:
    def __init__(self, seed: bytes) -> None:
        public, self.secret = ctypes.create_string_buffer(32), ctypes.create_string_buffer(64)
        SODIUM.crypto_sign_seed_keypair(public, self.secret, seed)
        self.seed, self.public = seed, public.raw

    def sign(self, message: bytes) -> bytes:
        signature = ctypes.create_string_buffer(64)
        SODIUM.crypto_sign_detached(signature, None, message, ctypes.c_ulonglong(len(message)), self.secret)
        return signature.raw
