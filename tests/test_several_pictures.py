import pytest
import torch
from balls import CHROME, GREY, RED_PAINT, errors, lamp, on_backdrop, picture, room, save
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from delight_engine import DeLightError, decompose
from delight_engine.capture.tone import apply_tone, undo_tone


def sunny():
    return room("city").clamp(max=5) + 1.5 * lamp((0.6, -0.5, 0.6), 1.5)


def hand_held(folder, tags, tone=(0.0, 0.0)):
    """Frames three stops apart, each cropped differently, with names in the wrong order."""
    scene, files = on_backdrop(300, 280, (picture(CHROME, sunny(), 200), 50, 40)), []
    for step, name in enumerate("dbeac"):
        frame = apply_tone(scene[None, :, 3 * step : 280 - step, 20 - 4 * step :] / 8**step, torch.tensor([tone]))
        files.append(folder / f"{name}.jpg")
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[tag]: value for tag, value in tags(step).items()})
        Image.open(save(folder / "frame.png", frame[0])).save(files[-1], quality=95, exif=exif.tobytes())
    return sorted(files)


def auto_iso(step):
    return {
        "ExposureTime": IFDRational(1, 4**step),
        "FNumber": IFDRational(2 * 2**step),
        "ISOSpeedRatings": 100 * 2**step,
    }


@pytest.mark.parametrize(
    ("tags", "tone", "origin"),
    [(auto_iso, (0.2, 1.5), "from EXIF"), (lambda step: {}, (0.0, 0.0), "from the pixels")],
    ids=["camera", "no exif"],
)
def test_a_bracket_recovers_the_sun(tmp_path, tags, tone, origin):
    found = decompose(hand_held(tmp_path, tags, tone), bracket=True)
    assert errors(found, sunny())["matte"] < 0.01
    assert any(origin in line for line in found.result.assumptions)
    assert found.result.circle == pytest.approx((142, 131, 100), abs=1.5)  # in a.jpg
    assert found.result.warnings == []


def test_pixels_overrule_a_wrong_tag(tmp_path):
    found = decompose(
        hand_held(tmp_path, lambda step: {"ExposureTime": IFDRational(1, 8 ** min(step, 2))}), bracket=True
    )
    assert errors(found, sunny())["matte"] < 0.01
    assert any("EXIF" in warning for warning in found.result.warnings)


def test_a_bracket_refuses_another_scene(tmp_path):
    files = [save(tmp_path / f"{name}.png", picture(CHROME, 0.3 * room(name))) for name in ("city", "interior")]
    with pytest.raises(DeLightError, match="same ball"):
        decompose(files, bracket=True)


def test_a_grey_ball_gives_back_what_the_chrome_clipped(tmp_path):
    files = [
        save(tmp_path / "grey.jpg", picture(GREY, 0.45 * sunny())),
        save(tmp_path / "chrome.jpg", picture(CHROME, 0.6 * sunny())),
    ]
    found = decompose(files, together=True)
    assert [ball.principled.reference() for ball in found.result.balls] == ["grey", "chrome"]
    assert errors(found, sunny())["matte"] < 0.01


def test_chrome_and_grey_in_one_frame_are_solved_together(tmp_path):
    placed = (picture(GREY, 0.5 * sunny(), 120), 40, 60), (picture(CHROME, 0.5 * sunny(), 120), 220, 70)
    found = decompose(save(tmp_path / "a.jpg", on_backdrop(400, 260, *placed)))
    assert [ball.principled.reference() for ball in found.result.balls] == ["chrome", "grey"]
    assert errors(found, sunny())["matte"] < 0.02


def test_of_other_groups_one_is_taken_and_the_rest_listed(tmp_path):
    ball = picture(RED_PAINT, 0.5 * room(), 120)
    path = save(tmp_path / "a.jpg", on_backdrop(400, 260, (ball, 40, 60), (ball, 220, 70)))
    alone = decompose(path).result
    assert len(alone.balls) == len(alone.other_circles) == 1
    assert len(decompose(path, together=True).result.balls) == 2


def test_brackets_of_two_balls(tmp_path):
    files = [
        save(tmp_path / f"{name}{step}.png", picture(material, sunny() / 4**step))
        for name, material in (("chrome", CHROME), ("grey", GREY))
        for step in range(2)
    ]
    found = decompose(files, bracket=True, together=True)
    assert [ball.file for ball in found.result.balls] == ["chrome0.png", "grey0.png"]
    assert errors(found, sunny())["matte"] < 0.01


def test_a_tone_curve_is_undone():
    values, tone = torch.linspace(0, 1.5, 50).view(1, 1, 1, -1), torch.tensor([[0.3, 2.0]])
    assert torch.allclose(undo_tone(apply_tone(values, tone), tone), values, atol=1e-4)
