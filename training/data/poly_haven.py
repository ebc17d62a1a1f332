"""Downloading Poly Haven's CC0 panoramas through its public API."""

import hashlib
import json
import re
import time
import urllib.request
from pathlib import Path

from delight_engine.errors import DeLightError

API = "https://api.polyhaven.com"

# The originals of the panoramas that ship with Blender, on which DeLight is tested.
_HELD_OUT = {
    "courtyard",
    "hotel_room",
    "moonless_golf",
    "ninomaru_teien",
    "portland_landing_pad",
    "spruit_sunrise",
    "studio_small_01",
    "venice_sunset",
}


def download(out: Path, count: int | None = None, api: str = API) -> None:
    """Save the most popular panoramas at 1K. Those already in the folder are skipped, so a run can be resumed."""
    print("Powered by Poly Haven")
    out.mkdir(parents=True, exist_ok=True)
    assets = json.loads(_get(f"{api}/assets?type=hdris"))
    published = [slug for slug, asset in assets.items() if asset.get("date_published", 0) <= time.time()]
    slugs = [slug for slug in published if re.fullmatch(r"[\w-]+", slug, re.ASCII) and slug not in _HELD_OUT]
    slugs = sorted(slugs, key=lambda slug: -assets[slug].get("download_count", 0))[:count]
    for number, slug in enumerate(slugs, 1):
        path = out / f"{slug}.hdr"
        if path.exists():
            continue
        file = json.loads(_get(f"{api}/files/{slug}"))["hdri"]["1k"]["hdr"]
        data = _get(file["url"])
        if hashlib.md5(data, usedforsecurity=False).hexdigest() != file["md5"]:
            raise DeLightError(f"{slug} arrived damaged: run the command again to go on")
        path.with_suffix(".partial").write_bytes(data)
        path.with_suffix(".partial").replace(path)
        print(f"{number}/{len(slugs)} {slug}", flush=True)


def _get(url: str) -> bytes:
    if not url.startswith(("https://", "http://")):
        raise DeLightError(f"{url} is not a web address")
    # The terms of service ask for a user agent that names the software.
    with urllib.request.urlopen(urllib.request.Request(url, headers={"User-Agent": "DeLight"}), timeout=60) as reply:
        return bytes(reply.read())
