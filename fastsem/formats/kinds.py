"""Telling what a file is from its first bytes."""

import codecs
import enum
import re
from typing import IO, Any

from fastsem.formats.files import read_bytes

HEAD_SIZE = 1 << 16
FASTSEM_MARK = b'{"__metadata__":{"format":"fastsem"'
FACEBOOK_MARK = (793712314).to_bytes(4, "little")
#: A word2vec file's first line, the numbers of vectors and of dimensions.
HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)[ \t\r]*(?:\n|\Z)")
_NUMBER = rb"(?i:[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?))"
NUMBER = re.compile(_NUMBER)
# Before it had a mark: twelve small int32, of which the seventh and eighth name a loss and a model.
_OLD_FACEBOOK = re.compile(rb"(?:..\0\0){6}(?:[\1-\3]\0\0\0){2}.{4}(?:.\0\0\0){2}", re.DOTALL)
_NO_OBJECT = re.compile(rb'(?:[^,]*,){3}"object":"null"}')
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Kind(enum.Enum):
    """Each value completes the sentence "This file is ..."."""

    TEXT = "text; read word vectors with binary=False"
    BINARY = "in word2vec's binary format; read it with binary=True"
    FASTSEM = "a model saved by fastsem; open it with fastsem.load"
    PICKLE = "a pickle, as gensim saves its models; open it with fastsem.load"
    FACEBOOK = "a model of Facebook's fastText; open it with load_facebook_vectors or fastsem.load"
    NUMPY = "a NumPy array; open it with fastsem.load, or the gensim model that it belongs to"
    TENSORS = "vectors in safetensors; open it with fastsem.load"
    OTHER_TENSORS = "safetensors that fastsem did not write; pass its keys and rows to add_vectors"
    PARQUET = "a Parquet table; if it holds vectors, open it with fastsem.load"
    PACKED = "compressed or an archive; unpack it, or give it its usual extension"
    UTF16 = "UTF-16 text; save it as UTF-8"


_SIGNATURES = {
    Kind.PICKLE: (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
    Kind.FACEBOOK: (FACEBOOK_MARK,),
    Kind.NUMPY: (b"\x93NUMPY",),
    Kind.PARQUET: (b"PAR1\x15",),
    Kind.PACKED: (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd"),
    Kind.UTF16: (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def read_head(file: IO[Any], encoding: str = "utf-8") -> bytes:
    head = b""
    while len(head) < HEAD_SIZE and (more := read_bytes(file, HEAD_SIZE, encoding)):
        head += more
    return head


def kind_of(head: bytes) -> Kind:
    if head.startswith(FASTSEM_MARK, 8):
        return Kind.TENSORS if _NO_OBJECT.match(head, 8) else Kind.FASTSEM
    if head.startswith(b'\0\0\0\0{"', 4):
        return Kind.OTHER_TENSORS
    if _OLD_FACEBOOK.match(head):
        return Kind.FACEBOOK
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return kind
    header = HEADER.match(head.removeprefix(codecs.BOM_UTF8))
    if not header or starts_with_text_record(header):
        return Kind.TEXT
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) < HEAD_SIZE)
    except UnicodeDecodeError:
        return Kind.BINARY
    return Kind.BINARY if _CONTROL.search(head) else Kind.TEXT


def starts_with_text_record(header: re.Match[bytes]) -> bool:
    """Whether numbers in writing follow the header, as raw floats all but never spell them."""
    line, _, _ = header.string[header.end() :].lstrip().partition(b"\n")
    fields = line.split()[1:]
    numbers = sum(map(bool, map(NUMBER.fullmatch, fields)))
    return numbers >= min(int(header[2]), 3) > 0 and not _CONTROL.search(b"".join(fields))
