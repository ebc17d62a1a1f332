import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import torch
from balls import on_backdrop, relative_l1, save
from PIL import Image, ImageOps

from delight_engine import DeLightError
from delight_engine.capture.exif import Exif
from delight_engine.capture.photo import Box, read_photo
from delight_engine.capture.srgb import encode_srgb

SCENE = on_backdrop(96, 72).clamp(max=0.9)
CODES = (encode_srgb(SCENE) * 255).round().byte().permute(1, 2, 0).contiguous().numpy()

# From linear Rec.709, as the standards give them.
TO_ACESCG = torch.tensor([[0.6131, 0.3395, 0.0474], [0.0702, 0.9164, 0.0135], [0.0206, 0.1096, 0.8698]])
TO_P3 = torch.tensor([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
AP1 = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)


def region(path, color_space=None):
    photo = read_photo(path, color_space)
    return photo.region(Box(0, 0, photo.width, photo.height))


def linear(path, color_space=None):
    return region(path, color_space).radiance[0]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.png", "uint8"),
        ("a.png", "uint16"),
        ("a.tif", "uint8"),
        ("a.tif", "uint16"),
        ("a.tif", "float"),
        ("a.jpg", "uint8"),
        ("a.webp", "uint8"),
        ("a.hdr", "float"),
        ("a.exr", "half"),
    ],
)
def test_every_format_gives_the_same_pixels(tmp_path, name, kind):
    assert relative_l1(linear(save(tmp_path / name, SCENE, kind)), SCENE) < 0.02


def test_heic_with_its_tags(tmp_path):
    tags = Image.Exif()
    tags.get_ifd(0x8769).update({33434: 0.01, 33437: 2.0, 34855: 200, 41989: 26})
    pillow_heif.from_pillow(Image.fromarray(CODES)).save(tmp_path / "a.HEIC", quality=98, exif=tags.tobytes())
    assert relative_l1(linear(tmp_path / "a.HEIC"), SCENE) < 0.02
    assert read_photo(tmp_path / "a.HEIC").exif == Exif(0.01, 2.0, 200, 26)


def test_camera_raw_is_developed_linearly(tmp_path):
    """A DNG from a sensor whose primaries are Rec.709's."""
    rows, columns = np.indices(SCENE.shape[1:])
    mosaic = (SCENE.numpy()[rows % 2 + columns % 2, rows, columns] * 65535).astype("<u2").tobytes()
    from_xyz = (32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570)
    matrix = b"".join(struct.pack("<ii", value, 10000) for value in from_xyz)
    shorts = {256: 96, 257: 72, 258: 16, 259: 1, 262: 32803, 277: 1, 278: 72, 50717: 65535, 50778: 21}
    tags = [(tag, 3, 1, value) for tag, value in shorts.items()]
    tags += [(273, 4, 1, 104), (279, 4, 1, len(mosaic)), (33421, 3, 2, 0x20002), (33422, 1, 4, 0x02010100)]
    tags += [(254, 4, 1, 0), (50706, 1, 4, 0x0401), (50721, 10, 9, 8), (50728, 5, 3, 80)]
    directory = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in sorted(tags)) + bytes(4)
    header = b"II*\0" + struct.pack("<I", 104 + len(mosaic)) + matrix + struct.pack("<6I", *[1] * 6)
    (tmp_path / "a.dng").write_bytes(header + mosaic + directory)
    assert relative_l1(linear(tmp_path / "a.dng")[:, 4:-4, 4:-4], SCENE[:, 4:-4, 4:-4]) < 0.03
    assert not read_photo(tmp_path / "a.dng").display_referred


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA"])
def test_grey_palette_and_alpha(tmp_path, mode):
    image = Image.fromarray(CODES).convert(mode)
    image.save(tmp_path / "a.png")
    image.convert("RGB").save(tmp_path / "b.png")
    assert torch.equal(linear(tmp_path / "a.png"), linear(tmp_path / "b.png"))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    Image.fromarray(CODES).save(tmp_path / "a.jpg", exif=tags)
    ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")).save(tmp_path / "b.png")
    assert relative_l1(linear(tmp_path / "a.jpg"), linear(tmp_path / "b.png")) < 0.005


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp"])
def test_embedded_wide_gamut_profile(tmp_path, name):
    primaries = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]
    profile = imagecodecs.cms_profile("rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=1.8)
    scene = SCENE * torch.tensor([1, 0.3, 0.1]).view(3, 1, 1)
    codes = (torch.tensordot(TO_P3, scene, 1) ** (1 / 1.8) * 255).round().byte().permute(1, 2, 0).contiguous().numpy()
    options = {"a.jpg": {"quality": 98, "subsampling": 0}, "a.webp": {"lossless": True}}.get(name, {})
    Image.fromarray(codes).save(tmp_path / name, icc_profile=profile, **options)
    assert relative_l1(linear(tmp_path / name), scene) < 0.015


def test_acescg_by_tag_or_by_name(tmp_path):
    aces = torch.tensordot(TO_ACESCG, SCENE, 1)
    assert relative_l1(linear(save(tmp_path / "a.exr", aces, chromaticities=["float[8]", AP1])), SCENE) < 0.002
    assert relative_l1(linear(save(tmp_path / "b.exr", aces, colorInteropID="lin_ap1_scene")), SCENE) < 0.002
    assert relative_l1(linear(save(tmp_path / "c.exr", aces), "acescg"), SCENE) < 0.002


def test_untagged_linear_needs_its_name(tmp_path):
    path = save(tmp_path / "a.png", SCENE, "uint16", encode=False)
    assert relative_l1(linear(path, "linear"), SCENE) < 0.001
    assert relative_l1(linear(path), SCENE) > 0.3


def test_multilayer_exr(tmp_path):
    def layered(*layers):
        channels = tuple(f"{layer}.{channel}" for layer in layers for channel in "RGB")
        return save(tmp_path / "a.exr", torch.cat([0.25 * SCENE, SCENE]), channels=channels)

    assert torch.allclose(linear(layered("ViewLayer.AO", "ViewLayer.Combined")), SCENE)
    assert torch.allclose(linear(layered("diffuse", "specular")), 1.25 * SCENE)
    with pytest.raises(DeLightError, match="none of its layers"):
        read_photo(layered("left", "right"))


def test_bad_pixels_are_left_out_and_counted(tmp_path):
    spoilt = SCENE.clone()
    spoilt[0, 1, 1], spoilt[1, 2, 2], spoilt[:, 3, 3] = torch.nan, torch.inf, -5
    found = region(save(tmp_path / "a.exr", spoilt))
    assert found.invalid == int((~found.seen).sum()) == 3
    assert found.radiance.isfinite().all()


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    data = bytearray(save(tmp_path / "a.png", SCENE).read_bytes())
    data[16:24] = struct.pack(">II", 30000, 20000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(DeLightError, match="256 megapixels"):
        read_photo(tmp_path / "a.png")


def test_a_crop_does_not_keep_its_focal_length():
    whole = Exif(focal_35mm=28, recorded_size=(6000, 4000))
    assert whole.uncropped_focal(1000, 1500) == 28
    assert whole.uncropped_focal(1600, 1200) is None
    assert Exif(focal_35mm=28, recorded_size=(480, 472)).uncropped_focal(480, 472) is None
