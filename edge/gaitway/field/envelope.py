"""A model on its way to the units: encrypted, since it holds templates, and signed, since it opens doors.

    "GAITWAY" | format (1 byte) | nonce (12) | ChaCha20-Poly1305 of the parcel | Ed25519 signature (64) of all before it

Units share the secret that decrypts. Only the trainer can sign, so a stolen unit cannot forge a model.
"""

import secrets
from pathlib import Path
from typing import Annotated

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from msgspec import DecodeError, Meta, Struct, msgpack

from gaitway.errors import BadInput
from gaitway.events import MODEL
from gaitway.field import records
from gaitway.field.erasure import Erasure
from gaitway.field.status import Refused
from gaitway.rig import Kind

MAGIC, FORMAT = b"GAITWAY", 1
HEAD, NONCE, SIGNATURE = len(MAGIC) + 1, 12, 64
FLEET_NAME = r"\A[A-Za-z0-9_-]{1,64}\Z"

Bytes32 = Annotated[bytes, Meta(min_length=32, max_length=32)]


class Parcel(Struct):
    model: bytes
    erasures: list[Erasure]  # all that were ever pushed: a unit that was offline sees only the latest parcel


class Key(records.Record, kw_only=True):
    fleet: Annotated[str, Meta(pattern=FLEET_NAME)]
    secret: Bytes32
    verifying: Bytes32
    signing: Bytes32 | None = None  # the trainer's key alone has it

    def __repr__(self) -> str:
        return f"Key(fleet={self.fleet!r})"

    def topic(self, kind: Kind) -> str:
        return MODEL.of(fleet=self.fleet, kind=kind)

    def for_units(self) -> "Key":
        return Key(fleet=self.fleet, secret=self.secret, verifying=self.verifying)


def new_key(fleet: str) -> Key:
    private = Ed25519PrivateKey.generate()
    public = private.public_key().public_bytes_raw()
    return Key(fleet=fleet, secret=secrets.token_bytes(32), verifying=public, signing=private.private_bytes_raw())


def read_key(path: Path, *, trainer: bool) -> Key:
    key = records.load(path, Key)
    if key is None:
        raise BadInput(path, "this key is missing; `gaitway-trainer keys` makes a fleet's keys")
    if trainer and not key.signing:
        raise BadInput(path, "this is the units' key, which cannot sign; use trainer.key")
    if key.signing and not trainer:
        raise BadInput(path, "this is the trainer's key, which must not be on a unit; use unit.key")
    return key


def seal(parcel: Parcel, key: Key) -> bytes:
    assert key.signing, "only the trainer's key seals"
    head, nonce = MAGIC + bytes([FORMAT]), secrets.token_bytes(NONCE)
    body = head + nonce + ChaCha20Poly1305(key.secret).encrypt(nonce, msgpack.encode(parcel), head)
    if len(body) + SIGNATURE > MODEL.most_bytes:
        raise BadInput("model", f"units take at most {MODEL.most_bytes >> 20} MB over MQTT; copy this model to them")
    return body + Ed25519PrivateKey.from_private_bytes(key.signing).sign(body)


def unseal(envelope: bytes, key: Key) -> Parcel:
    """Nothing past the first eight bytes is looked at until the signature holds."""
    if not envelope.startswith(MAGIC) or not HEAD + NONCE + SIGNATURE <= len(envelope) <= MODEL.most_bytes:
        raise Refused("not_authentic")
    if envelope[HEAD - 1] > FORMAT:
        raise Refused("newer_format")
    body = memoryview(envelope)[:-SIGNATURE]
    try:
        Ed25519PublicKey.from_public_bytes(key.verifying).verify(envelope[-SIGNATURE:], body)
        plain = ChaCha20Poly1305(key.secret).decrypt(body[HEAD : HEAD + NONCE], body[HEAD + NONCE :], body[:HEAD])
        return msgpack.decode(plain, type=Parcel)
    except (InvalidSignature, InvalidTag) as error:
        raise Refused("not_authentic") from error
    except DecodeError as error:
        raise Refused("damaged") from error
