"""Prints, as JSON, what the libraries inside each installed wheel say of their own versions.

It runs with the install on PYTHONPATH. A version is null where a library has no call for it;
that the library is there is then known from the wheel's documentation.
"""

import ctypes
import json
import os
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

INSTALL = Path(os.environ["PYTHONPATH"])
Libraries = dict[str, str | None]


def _get(path: str) -> Any:
    module, _, names = path.partition(":")
    value = import_module(module)
    for name in names.split("."):
        value = getattr(value, name)
    return value


def _dotted(*numbers: int) -> str:
    return ".".join(map(str, numbers))


def _first(text: str | bytes) -> str:
    return str(re.findall(r"\d+\.\d+(?:\.\d+)*[a-z]?", os.fsdecode(text))[0])


def _bundled(folder: str, **calls: str) -> Libraries:
    """Asks a wheel's shared libraries for their versions. Each call is `FILE:FUNCTION`."""
    found: Libraries = {}
    for name, call in calls.items():
        file, _, function = call.partition(":")
        for path in (INSTALL / folder).glob(f"{file}-*.so*"):
            found[name] = None
            if function:
                ask = getattr(ctypes.CDLL(str(path)), function)
                ask.restype = ctypes.c_char_p
                found[name] = _first(ask(0))
    return found


def _pillow() -> Libraries:
    version = _get("PIL.features:version")
    features = {
        "libjpeg-turbo": "libjpeg_turbo",
        "libtiff": "libtiff",
        "libwebp": "webp",
        "openjpeg": "jpg_2000",
        "lcms2": "littlecms2",
        "freetype": "freetype2",
        "harfbuzz": "harfbuzz",
    }
    found: Libraries = {name: version(feature) for name, feature in features.items()}
    if "zlib_ng" in _get("PIL.features:features"):
        found["zlib-ng"] = version("zlib_ng")
    calls = {"xz": "liblzma:lzma_version_string", "zstd": "libzstd:ZSTD_versionString"}
    return found | _bundled(
        "pillow.libs", **calls, libpng="libpng16:png_get_libpng_ver", brotli="libbrotlidec"
    )


def _psycopg() -> Libraries:
    packed = _get("psycopg2.extensions:libpq_version")()
    calls = {"openssl": "libcrypto:OpenSSL_version", "krb5": "libkrb5", "openldap": "libldap*"}
    return {
        "postgresql": _dotted(*divmod(packed, 10000)),
        **_bundled("psycopg2_binary.libs", **calls),
    }


def _pycurl() -> Libraries:
    stated = dict(part.split("/")[:2] for part in _get("pycurl:version").split() if "/" in part)
    names = {"libcurl": "curl", "OpenSSL": "openssl", "nghttp2": "nghttp2", "libssh2": "libssh2"}
    return {name: stated[key] for key, name in names.items() if key in stated}


WHEELS: dict[str, Callable[[], Libraries]] = {
    "apsw": lambda: {"sqlite": _get("apsw:sqlitelibversion")()},
    "brotli": lambda: {"brotli": _get("brotli:__version__")},
    "cryptography": lambda: {
        "openssl": _first(
            _get("cryptography.hazmat.backends.openssl:backend.openssl_version_text")()
        )
    },
    "grpcio": lambda: {"boringssl": None, "c-ares": None, "zlib": None},
    "h5py": lambda: {"hdf5": _get("h5py:version.hdf5_version")},
    "lxml": lambda: {
        "libxml2": _dotted(*_get("lxml.etree:LIBXML_VERSION")),
        "libxslt": _dotted(*_get("lxml.etree:LIBXSLT_VERSION")),
    },
    "lz4": lambda: {"lz4": _get("lz4:library_version_string")()},
    "pillow": _pillow,
    "psycopg2-binary": _psycopg,
    "pycares": lambda: {"c-ares": _get("pycares:ARES_VERSION")},
    "pycurl": _pycurl,
    "pygit2": lambda: {
        "libgit2": _get("pygit2:LIBGIT2_VERSION"),
        **_bundled(
            "pygit2.libs", libssh2="libssh2:libssh2_version", openssl="libcrypto:OpenSSL_version"
        ),
    },
    "pynacl": lambda: {"libsodium": None},
    "pyyaml": lambda: {"libyaml": _get("yaml._yaml:get_version_string")()},
    "pyzmq": lambda: _bundled("pyzmq.libs", libsodium="libsodium:sodium_version_string"),
    "ssh2-python": lambda: {"libssh2": _first(_get("ssh2.utils:version")())},
    "uvloop": lambda: {
        "libuv": _dotted(*_get("uvloop.loop:libuv_get_version")().to_bytes(3, "big"))
    },
    "zlib-ng": lambda: {"zlib-ng": _get("zlib_ng.zlib_ng:ZLIBNG_RUNTIME_VERSION")},
    "zstandard": lambda: {"zstd": _dotted(*_get("zstandard:ZSTD_VERSION"))},
}

installed = {info.name.split("-")[0].lower() for info in INSTALL.glob("*.dist-info")}
print(
    json.dumps({name: ask() for name, ask in WHEELS.items() if name.replace("-", "_") in installed})
)
